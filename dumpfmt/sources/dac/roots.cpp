#include "dumpfmt/sources/dac/roots.hpp"

#include <fmt/core.h>

#include <set>

namespace gcdump {
namespace {

/// The DAC crashes on the stack of some threads that are throwing an exception, as many are when memory has
/// run out. That takes no time, but a hang takes the whole limit, so the DAC is not asked again after this
/// long.
constexpr std::chrono::seconds kPatienceWithFailures{20};

std::vector<HandleRoot> askHandles(Dac& dac) {
  const auto collector = dac.get<sos::Collector>(sos::kCollector);
  const auto variables = dac.target().collectorVariables();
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

/// Every register, and every word on the stack, that points into the heap. Nothing without the thread's
/// registers.
std::optional<std::vector<StackRoot>> guessStack(const ProcessImage& core, const RuntimeThread& thread,
                                                 std::vector<Region> heap) {
  constexpr std::size_t kMostStackBytes = 16 << 20;
  const auto saved = core.threads.find(thread.thread.osId);
  if (saved == core.threads.end()) return std::nullopt;
  std::ranges::sort(heap, {}, &Region::start);
  std::vector<StackRoot> roots;
  const auto search = [&](Bytes words, Address start) {
    for (Cursor cursor(words, "a stack"); cursor.remaining() >= sizeof(Address);) {
      const Address slot = start == Address{} ? start : start + cursor.offset();
      const auto word = cursor.read<Address>();
      const auto after = std::ranges::upper_bound(heap, word, {}, &Region::start);
      if (after != heap.begin() && word < after[-1].end) roots.push_back({word, slot, thread.address});
    }
  };
  search(std::as_bytes(std::span(saved->second.registers)), {});
  // A stack ends with its segment, or before the next one's guard page.
  const Address top{raw(saved->second.stackPointer) / sizeof(Address) * sizeof(Address)};
  for (const ImageSegment& segment : core.segments) {
    if (top - segment.address >= segment.bytes.size()) continue;
    const Bytes stack = segment.bytes.subspan(top - segment.address);
    search(stack.first(std::min(stack.size(), kMostStackBytes)), top);
  }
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
    threads.push_back({{next, thread},
                       {data->allocationPointer, data->allocationLimit},
                       dac.memory().pointer(data->lastThrownHandle)});
    next = data->next;
  }
  return threads;
}

std::vector<ManagedThread> readThreads(DacProcess& dac) {
  return dac.ask([](Dac& child) { return askThreads(child); });
}

void readRoots(DacProcess& dac, const ProcessImage& core, HeapLayout& layout, Provenance& provenance) {
  layout.handles = dac.ask([](Dac& child) { return askHandles(child); });
  std::chrono::steady_clock::duration wasted{};
  const auto walkStack = [&](const RuntimeThread& thread) {
    const auto start = std::chrono::steady_clock::now();
    try {
      if (wasted < kPatienceWithFailures)
        return dac.ask([thread](Dac& child) { return askStack(child, thread); });
    } catch (const Error&) {
      wasted += std::chrono::steady_clock::now() - start;
    }
    return std::vector<StackRoot>(1);
  };
  int guessed = 0;
  int lost = 0;
  for (const ManagedThread& thread : readThreads(dac)) {
    if (thread.identity.thread.osId == 0) continue;
    std::vector<StackRoot> roots = walkStack(thread.identity);
    if (std::erase_if(roots, [](const StackRoot& root) { return root.thread == Address{}; }) != 0) {
      const auto guesses = guessStack(core, thread.identity, layout.regions);
      ++(guesses ? guessed : lost);
      if (guesses) roots.insert(roots.end(), guesses->begin(), guesses->end());
    }
    layout.stackRoots.insert(layout.stackRoots.end(), roots.begin(), roots.end());
  }
  if (guessed != 0) {
    provenance.warnings.push_back(
        fmt::format("The stacks of {} of the threads could not be read frame by frame. Whatever looks like a "
                    "reference on them counts as one.",
                    guessed));
  }
  if (lost != 0) {
    provenance.noteLoss(fmt::format("The stacks of {} of the threads could not be read in full, so objects "
                                    "that only they hold count as garbage.",
                                    lost),
                        true);
  }
}

}  // namespace gcdump
