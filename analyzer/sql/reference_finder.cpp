#include "analyzer/sql/reference_finder.hpp"

namespace gcdump {
namespace {

constexpr std::size_t kMaxShortList = 128;
/// Sorting a list costs about as much as searching it this often.
constexpr std::size_t kSearchesBeforeSorting = 64;

}  // namespace

Reference ReferenceFinder::at(const ObjectTable& objects, ObjectId source, std::uint32_t position) {
  const std::span<const ObjectId> targets = objects.targetsOf(source);
  if (position < kMaxShortList) {
    Reference found;
    objects.visitReferences(source, [&](const Reference& reference) {
      found = reference;
      return position-- > 0;
    });
    return found;
  }
  std::vector<Slot>& slots = longLists_[source].slots;
  if (position >= slots.size()) {
    const std::size_t wanted = std::min(targets.size(), std::size_t{position} * 2);
    slots.clear();
    slots.reserve(wanted);
    objects.visitReferences(source, [&](const Reference& reference) {
      slots.push_back({reference.slot, reference.kind});
      return slots.size() < wanted;
    });
  }
  return {targets[position], slots[position].kind, slots[position].number};
}

void ReferenceFinder::find(const ObjectTable& objects, ObjectId source, ObjectId target,
                           std::vector<std::uint32_t>& positions) {
  const std::span<const ObjectId> targets = objects.targetsOf(source);
  positions.clear();
  if (targets.size() <= kMaxShortList || ++longLists_[source].searches <= kSearchesBeforeSorting) {
    for (std::uint32_t position = 0; position < targets.size(); ++position) {
      if (targets[position] == target) positions.push_back(position);
    }
    return;
  }
  auto& sorted = longLists_[source].positionsByTarget;
  if (sorted.empty()) {
    for (std::uint32_t position = 0; position < targets.size(); ++position)
      sorted.emplace_back(targets[position], position);
    std::ranges::sort(sorted);
  }
  auto entry = std::ranges::lower_bound(sorted, std::pair(target, std::uint32_t{0}));
  for (; entry != sorted.end() && entry->first == target; ++entry) positions.push_back(entry->second);
}

}  // namespace gcdump
