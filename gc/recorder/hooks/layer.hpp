// The layer between the runtime and an engine: every hook, and what the hooks learn.
#pragma once

#include <atomic>
#include <functional>
#include <mutex>
#include <string>

#include "dumpfmt/capture/heap_layout.hpp"
#include "dumpfmt/os/memory_budget.hpp"
#include "gc/interface/engine.hpp"
#include "gc/interface/vtable_patch.hpp"
#include "gc/recorder/history/allocation_sampler.hpp"
#include "gc/recorder/history/finalization_counter.hpp"
#include "gc/recorder/history/identity_tracker.hpp"
#include "gc/recorder/hooks/finalizer_gate.hpp"
#include "gc/recorder/hooks/frozen_segments.hpp"

namespace gcdump {

/// Hooks are plain functions, so a process has one layer at a time. Make it before the collector initializes,
/// or while the runtime is suspended.
class Layer {
 public:
  explicit Layer(const RunningEngine& running);

  /// Stops and restarts managed code. Layers added later, which time collections, do not see it.
  void suspend();
  void restart();
  /// Takes the hooks out and frees the history, while the runtime is suspended. A thread may be waiting
  /// inside a hook for any time, so the layer must stay.
  void remove();
  /// Allocation contexts and frozen segments. The runtime must be suspended.
  HeapLayout layoutOfAllocation() const;
  /// Of every thread. The runtime must be suspended.
  std::vector<StackRoot> scanStacks();

  /// Whether the runtime has come far enough to be suspended.
  bool hasStarted() const { return hasAllocated_; }
  /// Adds an entry to GC.GetConfigurationVariables(), by which a program can tell that it is recorded.
  /// The path must last.
  void advertise(const std::string& socketPath) { socketPath_ = socketPath.c_str(); }

  /// What the sampler and the tracker hold.
  std::uint64_t historyBytes() const { return allocations.heldBytes() + identity.heldBytes(); }
  bool hasHistoryToGiveUp() const;
  /// From any thread: has those two, and the sampler of malloc, give up if the program may need their memory.
  /// Returns whether memory waits for a suspension to free it.
  bool fitHistoryInto(const Allowance& allowance);

  /// Gets the size of an allocation that is about to fail, on its thread. It may wait for a snapshot.
  std::function<void(std::size_t size)> onFailedAllocation;

  const RunningEngine engine;
  FinalizerGate finalizer;
  AllocationSampler allocations;
  FinalizationCounter finalizations;
  IdentityTracker identity;
  Address cardTable{};
  AddressSpan heapBounds;

 private:
  void hookAllocation();
  void hookCollections();
  void hookBuiltInCollections();
  void hookFinalization();
  void hookBookkeeping();
  void hookQuestions();

  gcapi::Object* allocate(gcapi::AllocationContext* context, std::size_t size, std::uint32_t flags);
  void reportFailure(std::size_t size) noexcept;
  std::vector<Region> frozenSegments() const;
  void noteSuspension();
  void noteRootScan();

  FrozenSegments frozenSegments_;
  VtablePatch<gcapi::ExecutionEngine> runtime_;
  VtablePatch<gcapi::Collector> collector_;
  std::atomic<bool> hasAllocated_ = false;
  bool isScanningEveryThread_ = false;
  std::atomic<bool> isRemoved_ = false;
  /// Of the built-in collector: the collection that the history is ready for, in the present suspension.
  std::optional<unsigned> notedCollection_;
  std::mutex notingMutex_;
  std::atomic<const char*> socketPath_ = "";
};

}  // namespace gcdump
