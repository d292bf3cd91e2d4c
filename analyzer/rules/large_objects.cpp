#include "analyzer/rules/large_objects.hpp"

#include <fmt/core.h>

#include "analyzer/text/figures.hpp"

namespace gcdump {
namespace {

std::vector<ObjectId> findBigObjects(const Heap& heap) {
  const Snapshot& snapshot = heap.snapshot();
  const std::uint64_t least = nearThreshold(snapshot);
  std::uint32_t widest = 1;
  for (const Type& type : snapshot.types) widest = std::max(widest, type.componentSize);
  const std::uint64_t shortest = std::max<std::uint64_t>(least / widest / 2, 1);
  std::vector<ObjectId> big;
  for (const ObjectId object : snapshot.objects.ids()) {
    if (snapshot.objects.lengths[object] < shortest || snapshot.sizeOf(object) < least) continue;
    const Generation generation = snapshot.generationOf(object);
    if (generation != Generation::Pinned && generation != Generation::Frozen) big.push_back(object);
  }
  return big;
}

}  // namespace

std::string thresholdSentence(const Snapshot& snapshot) {
  return fmt::format("From {} bytes on, an object is large, and only a full collection frees it.",
                     formatCount(snapshot.process.lohThreshold));
}

std::string sizeRange(std::uint64_t smallest, std::uint64_t largest) {
  return (smallest == largest ? "" : formatCount(smallest) + " to ") + formatCount(largest) + " bytes";
}

std::string sizeRange(const Snapshot& snapshot, std::span<const ObjectId> objects) {
  const auto ends =
      std::ranges::minmax(objects, {}, [&](ObjectId object) { return snapshot.sizeOf(object); });
  return sizeRange(snapshot.sizeOf(ends.min), snapshot.sizeOf(ends.max));
}

const std::vector<ObjectId>& bigObjectsOf(const Heap& heap) {
  return heap.keep<findBigObjects>("big_objects", "Finding large objects");
}

void explainBigObjects(const Snapshot& snapshot, std::span<const ObjectId> objects, std::string_view what,
                       Finding& finding) {
  std::vector<ObjectId> large;
  std::vector<ObjectId> near;
  for (const ObjectId object : objects) (isLarge(snapshot, object) ? large : near).push_back(object);
  const auto counted = [&](const std::vector<ObjectId>& group) {
    return fmt::format("{} {} of {} {} {}", formatCount(group.size()), finding.type,
                       sizeRange(snapshot, group), group.size() == 1 ? "is" : "are", what);
  };
  if (!large.empty())
    finding.notes.push_back(counted(large) + " on the large object heap. " + thresholdSentence(snapshot));
  if (!near.empty()) {
    finding.notes.push_back(
        fmt::format("{}, just under the threshold of {} bytes. Collections copy such buffers, and a little "
                    "more makes them large.",
                    counted(near), formatCount(snapshot.process.lohThreshold)));
  }
  finding.advice = kLargeBufferAdvice;
}

}  // namespace gcdump
