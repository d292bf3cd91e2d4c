#include "dumpfmt/import/dac/roots.hpp"

#include <fmt/core.h>

#include <set>

#include "dumpfmt/import/dac/collector_variables.hpp"

namespace gcdump {
namespace {

/// Each failure may cost the whole time limit.
constexpr int kMaxStackCrashes = 2;

std::vector<HandleRoot> askHandles(Dac& dac) {
  const auto collector = dac.get<sos::Collector>(sos::kCollector);
  const auto variables = CollectorVariables::find(dac.target());
  if (collector && collector->isServer != 0 && variables) {
    const std::uint32_t tables = variables->countHandleTables(dac.memory());
    if (tables > collector->heapCount) dac.pretend(variables->heapCount, tables);
  }
  const auto enumerator = dac.get<void*>(sos::kHandles);
  if (!enumerator) throw Error("its handle table cannot be read, so it is damaged");
  std::vector<HandleRoot> handles;
  for (const sos::HandleData& data : Dac::drain<sos::HandleData>(*enumerator)) {
    HandleRoot handle{rootKindOfHandle(data.type), data.handle, dac.memory().pointer(data.handle)};
    if (handle.kind == RootKind::DependentHandle) handle.dependent = data.dependent;
    if (handle.kind == RootKind::RefCountedHandle && data.isStrong == 0)
      handle.kind = RootKind::WeakOtherHandle;
    handles.push_back(handle);
  }
  dac.pretend({}, 0);
  return handles;
}

Address askMethodOf(Dac& dac, const sos::StackReference& reference) {
  if (reference.sourceKind > sos::StackReference::kFromFrame) return {};
  const bool isCode = reference.sourceKind == sos::StackReference::kFromCode;
  return dac.get<Address>(isCode ? sos::kMethodAtCode : sos::kMethodOfFrame, reference.source)
      .value_or(Address{});
}

/// A last entry without a thread says that some frames could not be read.
std::vector<StackRoot> askStack(Dac& dac, const RuntimeThread& thread) {
  const auto enumerator = dac.get<void*>(sos::kStackReferences, thread.thread.osId);
  if (!enumerator) return {StackRoot{}};
  void* errors = nullptr;
  sos::invoke(*enumerator, sos::kAddReference);
  std::vector<StackRoot> roots;
  for (const auto& reference : Dac::drain<sos::StackReference>(*enumerator)) {
    if (reference.object == Address{}) continue;
    roots.push_back({.object = reference.object,
                     .slot = reference.slot,
                     .thread = thread.address,
                     .methodDesc = askMethodOf(dac, reference),
                     .isInterior = (reference.flags & sos::StackReference::kInterior) != 0,
                     .isPinned = (reference.flags & sos::StackReference::kPinned) != 0});
  }
  if (sos::invoke(*enumerator, sos::kEnumStackErrors, &errors) >= 0 &&
      !Dac::drain<sos::StackError>(errors).empty()) {
    roots.emplace_back();
  }
  sos::invoke(*enumerator, sos::kRelease);
  return roots;
}

}  // namespace

std::vector<ManagedThread> askThreads(Dac& dac) {
  const auto store = dac.get<sos::ThreadStore>(sos::kThreadStore);
  if (!store) throw Error("its list of threads cannot be read, so it is damaged");
  std::vector<ManagedThread> threads;
  std::set<Address> seen = {Address{}};
  for (Address next = store->firstThread; seen.insert(next).second;) {
    const auto data = dac.get<sos::ThreadData>(sos::kThread, next);
    if (!data) throw Error("one of its threads cannot be read, so it is damaged");
    const Thread thread{data->osId, data->managedId, next == store->finalizerThread};
    threads.push_back({{next, thread}, {data->allocationPointer, data->allocationLimit}});
    next = data->next;
  }
  return threads;
}

std::vector<ManagedThread> readThreads(DacProcess& dac) {
  return dac.ask([](Dac& child) { return askThreads(child); });
}

void readRoots(DacProcess& dac, HeapLayout& layout, Provenance& provenance) {
  layout.handles = dac.ask([](Dac& child) { return askHandles(child); });
  int crashes = 0;
  int unreadable = 0;
  for (const ManagedThread& thread : readThreads(dac)) {
    if (thread.identity.thread.osId == 0) continue;
    try {
      auto roots = dac.ask([thread](Dac& child) { return askStack(child, thread.identity); });
      unreadable += static_cast<int>(
          std::erase_if(roots, [](const StackRoot& root) { return root.thread == Address{}; }));
      layout.stackRoots.insert(layout.stackRoots.end(), roots.begin(), roots.end());
    } catch (const Error&) {
      if (++crashes > kMaxStackCrashes) throw;
    }
  }
  if (unreadable + crashes == 0) return;
  provenance.noteLoss(
      fmt::format("The stacks of {} of the threads could not be read in full, so objects that only they hold "
                  "count as garbage.",
                  unreadable + crashes),
      true);
}

}  // namespace gcdump
