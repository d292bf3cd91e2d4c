#include "analyzer/findings/finding.hpp"

#include <fmt/core.h>

#include <array>
#include <map>
#include <tuple>

#include "analyzer/graph/retention.hpp"
#include "analyzer/graph/type_traits.hpp"
#include "analyzer/holders/naming.hpp"
#include "analyzer/holders/shape_path.hpp"
#include "analyzer/text/source_names.hpp"
#include "analyzer/text/type_names.hpp"
#include "dumpfmt/base/checksum.hpp"

namespace gcdump {
namespace {

constexpr std::size_t kMaxOrigins = 3;

Origin originOf(const Heap& heap, std::span<const FrameId> stack) {
  const Snapshot& snapshot = heap.snapshot();
  const Frame& blamed = blamedFrameOf(heap, stack);
  Origin origin{methodName(snapshot, blamed.method), blamed.file, blamed.line,
                heap.traits().isProgramMethod(blamed.method)};
  for (const FrameId frame : stack)
    origin.stack.push_back(methodName(snapshot, snapshot.history.frames[frame].method));
  return origin;
}

using WeightedStacks = std::vector<std::pair<std::span<const FrameId>, std::uint64_t>>;

std::vector<Origin> mergeByPlace(const Heap& heap, const WeightedStacks& stacks) {
  std::map<std::pair<std::string, std::uint32_t>, Origin> byPlace;
  for (const auto& [stack, weight] : stacks) {
    if (stack.empty()) continue;
    const Origin origin = originOf(heap, stack);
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
                           [](const Origin& origin) { return std::pair(origin.isPrograms, origin.samples); });
  if (!origins.empty() && origins.front().isPrograms)
    std::erase_if(origins, [](const Origin& origin) { return !origin.isPrograms; });
  origins.resize(std::min(origins.size(), kMaxOrigins));
  return origins;
}

}  // namespace

Grounds Grounds::of(const Verdict& verdict, const HolderHistory& history) {
  const Moment& now = history.last().at;
  Grounds grounds{verdict, history.readings.size(), now.timeMs - std::min(now.timeMs, verdict.since.timeMs),
                  history.last().count};
  // The time of one dump without ages is a date, and nothing was seen before it.
  if (!history.isSeries() && !history.knowsWork) grounds.spanMs = 0;
  const auto earlier = std::find_if(history.readings.begin(), history.readings.end() - 1,
                                    [](const Reading& each) { return each.count != 0; });
  if (history.knowsSurvival && earlier != history.readings.end() - 1) {
    grounds.earlier = earlier->count;
    grounds.stillThere = earlier->stillThere;
    if (verdict.reason == Reason::OldOnesStay)
      grounds.spanMs = now.timeMs - std::min(now.timeMs, earlier->at.timeMs);
  }
  return grounds;
}

void Finding::takeIn(const Finding& symptom) {
  bytesGrowth += symptom.bytesGrowth;
  std::ranges::copy(symptom.accounts, std::back_inserter(accounts));
}

void Finding::setVerdict(const Verdict& verdict, const HolderHistory& history) {
  grounds = Grounds::of(verdict, history);
  if (verdict.isLeak() && verdict.reason != Reason::Finished) {
    confidence = history.readings.size() > 2 || history.occasions ? Confidence::High : Confidence::Medium;
  } else {
    confidence = verdict.isSuspect() && history.readings.size() > 1 ? Confidence::Low : Confidence::NoGrowth;
  }
}

void Finding::setMalloc(std::uint64_t size, std::int64_t growth) {
  nativeBytes = size;
  nativeGrowth = growth;
  isMalloc = true;
}

std::vector<std::uint64_t> Finding::sizeHistory() const {
  std::vector<std::uint64_t> sizes = bytesHistory;
  sizes.resize(std::max(sizes.size(), nativeHistory.size()));
  std::transform(nativeHistory.begin(), nativeHistory.end(), sizes.begin(), sizes.begin(), std::plus{});
  return sizes;
}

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
  std::ranges::stable_sort(findings, {}, [](const Finding& each) {
    const double pace =
        each.grounds && each.grounds->verdict.isLeak() ? each.grounds->verdict.bytesPerMinute : 0;
    return std::tuple(each.severity, each.confidence, -each.bytesGrowth - each.nativeGrowth, -pace,
                      ~(each.bytes + each.nativeBytes), std::string_view(each.rule),
                      std::string_view(each.holder));
  });
}

void describeVictims(Finding& finding, const Heap& heap, std::span<const ObjectId> victims) {
  const Snapshot& snapshot = heap.snapshot();
  const ShapeTree& tree = ShapeTree::of(heap);
  IdVector<ShapeId, std::uint64_t> counts(tree.shapes.size());
  ObjectId example = victims.front();
  std::uint64_t most = 0;
  for (const ObjectId victim : victims) {
    if (!heap.paths().isLive(victim) || ++counts[tree.shapeOf[victim]] <= most) continue;
    if (most++ == 0 || tree.shapeOf[victim] != tree.shapeOf[example]) example = victim;
  }
  finding.type = sourceTypeName(snapshot.typeOf(example).name);
  finding.count = victims.size();
  finding.bytes = retentionOf(heap, victims).retainedBytes;
  finding.origins = originsOf(heap, victims);
  finding.example = snapshot.addressOf(example);
  if (most == 0) return;
  finding.path = shapePath(heap, tree.shapeOf[example]);
  finding.path.back().address = finding.example;
  finding.path.back().count = most;
  if (finding.holder.empty()) finding.holder = findName(heap, tree.shapeOf[example]).text;
}

std::vector<Origin> originsOf(const Heap& heap, std::span<const ObjectId> objects) {
  const Snapshot& snapshot = heap.snapshot();
  const SparseColumn<SiteId>& recorded = snapshot.history.objectSites;
  if (recorded.size() == 0) return {};
  const BitSet<ObjectId> members(snapshot.objects.size(), objects);
  std::map<SiteId, std::uint64_t> counts;
  for (std::size_t index = 0; index < recorded.size(); ++index) {
    if (members.contains(recorded.objects[index])) ++counts[recorded.values[index]];
  }
  return originsOf(heap, std::vector<std::pair<SiteId, std::uint64_t>>(counts.begin(), counts.end()));
}

std::vector<Origin> originsOf(const Heap& heap, const std::vector<std::pair<SiteId, std::uint64_t>>& sites) {
  WeightedStacks stacks;
  for (const auto& [site, weight] : sites)
    stacks.emplace_back(heap.snapshot().history.sites[site].frames, weight);
  return mergeByPlace(heap, stacks);
}

std::vector<Origin> mallocOriginsOf(const Heap& heap,
                                    const std::function<bool(const MallocSample&)>& wanted) {
  WeightedStacks stacks;
  for (const MallocSample& sample : heap.snapshot().native.samples) {
    if (wanted(sample)) stacks.emplace_back(sample.frames, 1);
  }
  return mergeByPlace(heap, stacks);
}

std::vector<Origin> callersOf(const Heap& heap, std::initializer_list<std::string_view> classGlobs) {
  const Snapshot& snapshot = heap.snapshot();
  BitSet<FrameId> called(snapshot.history.frames.size());
  for (const FrameId frame : snapshot.history.frames.ids()) {
    const MethodId method = snapshot.history.frames[frame].method;
    const auto names = [&](std::string_view glob) {
      return matchesGlob(glob, snapshot.methods[method].typeName);
    };
    if (isSome(method) && std::ranges::any_of(classGlobs, names)) called.insert(frame);
  }
  WeightedStacks stacks;
  const auto add = [&](std::span<const FrameId> stack, std::uint64_t weight) {
    const auto call = std::ranges::find_if(stack, [&](FrameId frame) { return called.contains(frame); });
    // A thread's own stack starts in its class.
    if (stack.end() - call > 1) stacks.emplace_back(std::span(call, stack.end()), weight);
  };
  for (const AllocationSite& site : snapshot.history.sites) add(site.frames, site.count);
  for (const MallocSample& sample : snapshot.native.samples) add(sample.frames, 1);
  std::vector<Origin> origins = mergeByPlace(heap, stacks);
  std::erase_if(origins, [](const Origin& origin) { return !origin.isPrograms; });
  return origins;
}

}  // namespace gcdump
