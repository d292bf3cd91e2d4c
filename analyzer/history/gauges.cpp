#include "analyzer/history/gauges.hpp"

#include <map>
#include <set>

#include "analyzer/graph/path_tree.hpp"
#include "analyzer/graph/retention_path.hpp"
#include "analyzer/graph/type_totals.hpp"
#include "analyzer/graph/type_traits.hpp"

namespace gcdump {
namespace {

std::vector<Tally> toTallies(const std::map<std::string, std::uint64_t>& counts) {
  std::vector<Tally> tallies;
  tallies.reserve(counts.size());
  for (const auto& [name, count] : counts) tallies.push_back({name, count});
  return tallies;
}

std::uint64_t countBareWeakHandles(const Heap& heap) {
  const Snapshot& snapshot = heap.snapshot();
  const TypeTotals& totals = heap.totals();
  const std::uint64_t handles = std::ranges::count_if(snapshot.roots, [](const Root& root) {
    return (root.kind == RootKind::WeakShortHandle || root.kind == RootKind::WeakLongHandle) &&
           !isSome(root.object);
  });
  std::uint64_t owned = 0;
  for (const TypeId type : snapshot.types.ids()) {
    if (!snapshot.types[type].name.starts_with("System.WeakReference")) continue;
    owned += totals.byType[type].liveCount + totals.byType[type].deadCount;
  }
  return handles - std::min(handles, owned);
}

}  // namespace

std::uint64_t countOf(const std::vector<Tally>& tallies, std::string_view name) {
  const auto found = std::ranges::lower_bound(tallies, name, {}, &Tally::name);
  return found != tallies.end() && found->name == name ? found->count : 0;
}

Gauges Gauges::read(const Heap& heap) {
  const Snapshot& snapshot = heap.snapshot();
  Gauges gauges{.oldDirtyCards = findOldDirtyCards(snapshot).size(),
                .bareWeakHandles = countBareWeakHandles(heap),
                .surplusModules = findSurplusModules(snapshot).size()};
  for (const Region& region : snapshot.gc.regions) gauges.regionBytes += region.end - region.start;
  gauges.readyToFinalize = std::ranges::count(snapshot.roots, RootKind::FinalizerQueue, &Root::kind);
  for (const FinalizationCount& count : snapshot.history.finalizations) gauges.finalized += count.finalized;
  if (const ObjectId object = findObjectBeingFinalized(snapshot); isSome(object)) {
    gauges.beingFinalized = snapshot.addressOf(object);
  }
  const auto text = std::ranges::find(snapshot.types, TypeKind::String, &Type::kind);
  if (text != snapshot.types.end()) gauges.processMark = raw(text->methodTable);
  return gauges;
}

Tallies Tallies::read(const Heap& heap) {
  const Snapshot& snapshot = heap.snapshot();
  std::map<std::string, std::uint64_t> threads;
  for (const MethodId job : jobsOfThreads(heap)) ++threads[methodName(snapshot, job)];
  std::map<std::string, std::uint64_t> allocations;
  for (const SiteId site : snapshot.history.sites.ids()) {
    const AllocationSite& recorded = snapshot.history.sites[site];
    if (recorded.isLarge && isSome(recorded.type)) allocations[allocationKey(heap, site)] += recorded.count;
  }
  std::map<std::string, std::uint64_t> finalized;
  for (const FinalizationCount& count : snapshot.history.finalizations) {
    if (isSome(count.type)) finalized[snapshot.types[count.type].name] += count.finalized;
  }
  return {toTallies(threads), toTallies(allocations), toTallies(finalized)};
}

IdVector<ThreadId, MethodId> jobsOfThreads(const Heap& heap) {
  const Snapshot& snapshot = heap.snapshot();
  IdVector<ThreadId, MethodId> jobs(snapshot.threads.size(), kNone<MethodId>);
  // A thread's roots come innermost frame first.
  for (const Root& root : snapshot.roots) {
    if (root.kind != RootKind::Stack || !isSome(root.thread) || !isSome(root.method)) continue;
    const std::string& owner = snapshot.methods[root.method].typeName;
    const bool isContainer =
        owner == "System.Threading.Thread" || owner.starts_with("System.Threading.Thread.") ||
        owner == "System.Threading.ExecutionContext" || owner.starts_with("System.Threading.Tasks.");
    MethodId& job = jobs[root.thread];
    const bool isPool = owner.starts_with("System.Threading.PortableThreadPool") ||
                        owner == "System.Threading.ThreadPoolWorkQueue";
    if (isPool || heap.traits().isProgramMethod(root.method) ||
        (!isContainer && !heap.traits().isProgramMethod(job)))
      job = root.method;
  }
  return jobs;
}

std::vector<ModuleId> findSurplusModules(const Snapshot& snapshot) {
  std::vector<ModuleId> surplus;
  std::set<std::string_view> seen;
  for (const ModuleId id : snapshot.modules.ids()) {
    const Module& module = snapshot.modules[id];
    if (module.isCollectible) continue;
    if (module.isDynamic || module.isFromBytes ||
        (!module.mvid.empty() && !seen.insert(module.assembly).second))
      surplus.push_back(id);
  }
  return surplus;
}

std::vector<Address> findOldDirtyCards(const Snapshot& snapshot) {
  const Column<Address>& cards = snapshot.gc.dirtyCards;
  std::vector<Address> old;
  for (const Region& region : snapshot.gc.regions) {
    if (region.generation < Generation::Gen2 || region.generation > Generation::Pinned) continue;
    const Address* first = std::lower_bound(cards.begin(), cards.end(), region.start);
    old.insert(old.end(), first, std::lower_bound(first, cards.end(), region.end));
  }
  return old;
}

ObjectId findObjectBeingFinalized(const Snapshot& snapshot) {
  ObjectId outermost = kNone<ObjectId>;
  for (const Root& root : snapshot.roots) {
    if (root.kind != RootKind::Stack || !isSome(root.thread) || !isSome(root.object)) continue;
    const Type& type = snapshot.typeOf(root.object);
    const bool isCandidate = isSome(type.finalizer) && type.name != "System.Threading.Thread";
    if (snapshot.threads[root.thread].isFinalizer && isCandidate) outermost = root.object;
  }
  return outermost;
}

const Frame& blamedFrameOf(const Heap& heap, std::span<const FrameId> stack) {
  const auto& frames = heap.snapshot().history.frames;
  const auto own = std::ranges::find_if(
      stack, [&](FrameId frame) { return heap.traits().isProgramMethod(frames[frame].method); });
  return frames[own != stack.end() ? *own : stack.front()];
}

std::string allocationKey(const Heap& heap, SiteId id) {
  const Snapshot& snapshot = heap.snapshot();
  const AllocationSite& site = snapshot.history.sites[id];
  return snapshot.types[site.type].name + '\n' +
         (site.frames.empty() ? "" : methodName(snapshot, blamedFrameOf(heap, site.frames).method));
}

}  // namespace gcdump
