#include "gc/recorder/snapshot/snapshotter.hpp"

#include "gc/recorder/snapshot/configuration.hpp"
#include "gc/recorder/snapshot/forked_child.hpp"
#include "gc/recorder/snapshot/settle.hpp"

namespace gcdump {

using std::chrono::milliseconds;

struct Snapshotter::Attempt {
  Deadline deadline;
  const Channel* client;

  void requireStillWanted() const {
    if (client != nullptr && client->hasPeerGone()) throw Error("the client has gone");
    if (hasPassed(deadline)) throw Error("the time limit passed");
  }

  Message awaitMessage(ForkedChild& child, const MemoryGuard& guard) const {
    while (true) {
      if (auto message = child.receive(guard.checkInterval())) return std::move(*message);
      guard.check();
      requireStillWanted();
    }
  }
};

SnapshotResult Snapshotter::take(const SnapshotRequest& request, int file, const Channel* client,
                                 const MemoryOccasion& occasion, const Interim* interim) {
  const Attempt attempt{deadlineIn(milliseconds(request.timeLimitMs)), client};
  auto turn = awaitTurn(attempt);
  auto inRuntime = enterRuntime();
  DumpJob job = prepare(request, file, attempt);
  job.keepsSamples = interim == nullptr;
  job.readsNativeMemory = request.readsNativeMemory;
  // Before the pause, and not in the child, which has few of the files' pages.
  if (job.readsNativeMemory) job.residency = native::Residency::ofThisProcess();
  job.process.memoryEnd = occasion.end;
  job.process.memoryEndLimit = occasion.limit;
  if (!occasion.warning.empty()) job.warnings.push_back(occasion.warning);
  const MemoryBudget budget;
  job.process.containerLimit = budget.containerLimit();
  // The pause frees whatever gives way here.
  layer_.fitHistoryInto(budget.tightest());
  const MemoryGuard guard(budget, footprint(), request.mayPause);
  auto line = Channel::pair();

  // Settling may have outlasted the client, the time limit or the patience of an exit.
  attempt.requireStillWanted();
  requireOpen();
  Pause pause(layer_, attempt.deadline);
  FinalizerGate::Hold finalizerHold = layer_.finalizer.close();
  job.process.sequence = sequence_ + 1;
  job.process.dumpTimeMs = unixTimeMs();
  layer_.allocations.snapshotStarts(job.process.sequence);
  job.layout = layer_.layoutOfAllocation();
  job.layout.stackRoots = layer_.scanStacks();
  std::optional<ForkedChild> child;
  child.emplace(std::move(line), [&](const Channel& parent) { job.run(parent, guard, pause); });
  layer_.identity.snapshotTaken(++sequence_, job.layout);
  const auto awaitChild = [&] { return fromMessage<SnapshotResult>(attempt.awaitMessage(*child, guard)); };

  // Until the child has let go of the program's files, the program could trip over them. The wait is
  // bounded, since a library's fork handler may hang in the child.
  constexpr std::chrono::seconds kPatienceWithChild{10};
  const std::optional<Message> released = child->receive(kPatienceWithChild);
  if (!released) throw Error("the snapshot's process did not get started");
  fromMessage<SnapshotResult>(*released);
  if (guard.method() == MemoryGuard::Method::Paused) {
    SnapshotResult result = awaitChild();
    child.reset();
    result.pauseMicroseconds = pause.end().count();
    return result;
  }
  const std::uint64_t pauseMicroseconds = pause.end().count();
  inRuntime.unlock();
  child->send(toMessage(SnapshotResult{.pauseMicroseconds = pauseMicroseconds}));
  awaitChild();
  finalizerHold.reset();
  if (interim != nullptr) {
    if (guard.leavesRoomForOthers()) turn.unlock();
    interim->onCaptured();
  }
  SnapshotResult result = awaitChild();
  result.pauseMicroseconds = pauseMicroseconds;
  return result;
}

std::uint32_t Snapshotter::mark() {
  constexpr milliseconds kPatience{20};
  const std::unique_lock inRuntime(runtimeUse_, std::try_to_lock);
  if (!inRuntime || isClosed_ || layer_.engine.collector.isBackgroundCollectionRunning()) return 0;
  const Pause pause(layer_, deadlineIn(kPatience));
  return markSuspended();
}

std::uint32_t Snapshotter::markSuspended() {
  layer_.allocations.snapshotStarts(sequence_ + 1);
  layer_.identity.snapshotTaken(++sequence_, layer_.layoutOfAllocation());
  return sequence_;
}

void Snapshotter::betweenSnapshots(const std::function<bool()>& wantsPause) {
  const std::unique_lock turn(turn_, std::try_to_lock);
  if (!turn || !wantsPause()) return;
  const auto inRuntime = enterRuntime();
  layer_.suspend();
  layer_.restart();
}

Footprint Snapshotter::footprint() const {
  Footprint footprint = Footprint::ofThisProcess();
  footprint.heap = layer_.engine.collector.heapBytes();
  footprint.history = layer_.historyBytes();
  return footprint;
}

std::unique_lock<std::timed_mutex> Snapshotter::awaitTurn(const Attempt& attempt) {
  constexpr milliseconds kPatience{20};
  while (!layer_.hasStarted()) {
    attempt.requireStillWanted();
    std::this_thread::sleep_for(kPatience);
  }
  std::unique_lock turn(turn_, std::defer_lock);
  while (!turn.try_lock_for(kPatience)) attempt.requireStillWanted();
  attempt.requireStillWanted();
  return turn;
}

std::unique_lock<std::timed_mutex> Snapshotter::enterRuntime() {
  std::unique_lock lock(runtimeUse_);
  requireOpen();
  return lock;
}

void Snapshotter::requireOpen() const {
  if (isClosed_) throw Error("it is exiting");
}

DumpJob Snapshotter::prepare(const SnapshotRequest& request, int file, const Attempt& attempt) {
  DumpJob job{layer_, host_, attempt.deadline, file, request.keepsValues ? Values::Keep : Values::Omit};
  if (request.settleLimitMs != 0) {
    // Half of the time limit is kept for the snapshot itself.
    const milliseconds limit(std::min(request.settleLimitMs, request.timeLimitMs / 2));
    if (std::string warning = settle(layer_, deadlineIn(limit)); !warning.empty())
      job.warnings.push_back(warning);
  }
  job.process = process_;
  readConfiguration(layer_.engine.collector, job.process);
  job.process.label = request.label;
  job.process.residentBytes = ProcessView().residentBytes();
  return job;
}

void Snapshotter::removeLayer(const Channel* client) {
  const Attempt attempt{deadlineIn(milliseconds(SnapshotRequest().timeLimitMs)), client};
  const auto turn = awaitTurn(attempt);
  const auto inRuntime = enterRuntime();
  const Pause pause(layer_, attempt.deadline);
  layer_.remove();
  isClosed_ = true;
}

void Snapshotter::close() {
  isClosed_ = true;
  // Not for ever: the exiting thread may be the one that a suspension waits for.
  const std::unique_lock lock(runtimeUse_, std::chrono::seconds(1));
}

}  // namespace gcdump
