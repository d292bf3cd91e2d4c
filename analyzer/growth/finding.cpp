#include "analyzer/growth/finding.hpp"

#include <fmt/core.h>

#include <array>
#include <map>
#include <tuple>

#include "analyzer/graph/retention.hpp"
#include "analyzer/growth/gauges.hpp"
#include "analyzer/growth/shape_path.hpp"
#include "analyzer/text/source_names.hpp"
#include "dumpfmt/base/checksum.hpp"

namespace gcdump {
namespace {

constexpr std::size_t kMaxOrigins = 3;

Origin originOf(const Snapshot& snapshot, const AllocationSite& site) {
  const auto& frames = snapshot.history.frames;
  const auto users = std::ranges::find_if(
      site.frames, [&](FrameId frame) { return isUserMethod(snapshot, frames[frame].method); });
  const Frame& blamed = frames[users != site.frames.end() ? *users : site.frames.front()];
  Origin origin{methodName(snapshot, blamed.method), blamed.file, blamed.line, users != site.frames.end()};
  for (const FrameId frame : site.frames) origin.stack.push_back(methodName(snapshot, frames[frame].method));
  return origin;
}

TypeId commonestType(const Snapshot& snapshot, std::span<const ObjectId> objects) {
  IdVector<TypeId, std::uint64_t> counts(snapshot.types.size());
  for (const ObjectId object : objects) ++counts[snapshot.objects.types[object]];
  return makeId<TypeId>(std::ranges::max_element(counts) - counts.begin());
}

/// The shape that most of the live objects of that type have, or kNone.
ShapeId commonestShape(const Heap& heap, std::span<const ObjectId> objects, TypeId type) {
  const ShapeTree& tree = ShapeTree::of(heap);
  const ObjectTable& table = heap.snapshot().objects;
  BitSet<ObjectId> members(table.size());
  for (const ObjectId object : objects) {
    if (table.types[object] == type) members.insert(object);
  }
  IdVector<ShapeId, std::uint32_t> counts(tree.shapes.size());
  const Column<ObjectId>& order = heap.paths().order;
  for (std::size_t position = 0; position < order.size(); ++position) {
    if (members.contains(order[position])) ++counts[tree.shapeInOrder[position]];
  }
  const auto most = std::ranges::max_element(counts);
  return most == counts.end() || *most == 0 ? kNone<ShapeId> : makeId<ShapeId>(most - counts.begin());
}

}  // namespace

std::string Finding::fingerprint() const {
  return fmt::format("{:016x}", checksum(asBytes(rule + '\n' + holder + '\n' + type)));
}

std::string_view severityName(Severity severity) {
  return severity == Severity::Leak ? "leak" : "warning";
}

std::string_view confidenceName(Confidence confidence) {
  constexpr std::array<std::string_view, 4> kNames = {"high", "medium", "low", "none"};
  return kNames[raw(confidence)];
}

void sortFindings(std::vector<Finding>& findings) {
  std::ranges::stable_sort(findings, [](const Finding& one, const Finding& other) {
    return std::tie(one.severity, one.confidence, other.bytesGrowth, other.bytes, one.rule, one.holder) <
           std::tie(other.severity, other.confidence, one.bytesGrowth, one.bytes, other.rule, other.holder);
  });
}

void describeVictims(Finding& finding, const Heap& heap, std::span<const ObjectId> victims) {
  const Snapshot& snapshot = heap.snapshot();
  const TypeId type = commonestType(snapshot, victims);
  finding.type = sourceTypeName(snapshot.types[type].name);
  finding.count = victims.size();
  finding.bytes = retentionOf(heap, victims).retainedBytes;
  finding.origins = originsOf(snapshot, victims);

  const ShapeId shape = commonestShape(heap, victims, type);
  if (!isSome(shape)) {
    finding.example = snapshot.addressOf(victims.front());
    return;
  }
  const std::vector<ObjectId> ofShape = objectsOf(heap, std::span(&shape, 1));
  const BitSet<ObjectId> isVictim(snapshot.objects.size(), victims);
  const auto isMember = [&](ObjectId object) { return isVictim.contains(object); };
  finding.example = snapshot.addressOf(*std::ranges::find_if(ofShape, isMember));
  finding.path = shapePath(heap, shape);
  finding.path.back().address = finding.example;
  finding.path.back().count = std::ranges::count_if(ofShape, isMember);
  if (finding.holder.empty()) finding.holder = holderName(heap, ShapeTree::of(heap).shapes[shape].holder);
}

std::vector<Origin> originsOf(const Snapshot& snapshot, std::span<const ObjectId> objects) {
  const SparseColumn<SiteId>& recorded = snapshot.history.objectSites;
  if (recorded.size() == 0) return {};
  const BitSet<ObjectId> members(snapshot.objects.size(), objects);
  std::map<SiteId, std::uint64_t> counts;
  for (std::size_t index = 0; index < recorded.size(); ++index) {
    if (members.contains(recorded.objects[index])) ++counts[recorded.values[index]];
  }
  return originsOf(snapshot, std::vector<std::pair<SiteId, std::uint64_t>>(counts.begin(), counts.end()));
}

std::vector<Origin> originsOf(const Snapshot& snapshot,
                              const std::vector<std::pair<SiteId, std::uint64_t>>& sites) {
  std::map<std::pair<std::string, std::uint32_t>, Origin> byPlace;
  for (const auto& [site, weight] : sites) {
    if (snapshot.history.sites[site].frames.empty()) continue;
    const Origin origin = originOf(snapshot, snapshot.history.sites[site]);
    byPlace.try_emplace({origin.method, origin.line}, origin).first->second.samples += weight;
  }
  std::vector<Origin> origins;
  origins.reserve(byPlace.size());
  for (auto& [place, origin] : byPlace) {
    // Some code of a method has no line. It sorts first, and joins the method's next place.
    if (!origins.empty() && origins.back().line == 0 && origins.back().method == origin.method) {
      origin.samples += origins.back().samples;
      origins.pop_back();
    }
    origins.push_back(std::move(origin));
  }
  std::ranges::stable_sort(origins, std::greater{},
                           [](const Origin& origin) { return std::pair(origin.isUsers, origin.samples); });
  origins.resize(std::min(origins.size(), kMaxOrigins));
  return origins;
}

}  // namespace gcdump
