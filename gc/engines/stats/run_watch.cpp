#include "gc/engines/stats/run_watch.hpp"

#include <unistd.h>

#include <cstdio>
#include <mutex>

#include "dumpfmt/base/file.hpp"
#include "dumpfmt/os/procfs.hpp"
#include "dumpfmt/protocol/run_figures.hpp"
#include "dumpfmt/protocol/settings.hpp"
#include "gc/engines/common/heap_figures.hpp"
#include "gc/engines/stats/pause_histogram.hpp"
#include "gc/interface/vtable_patch.hpp"
#include "gc/system/host.hpp"

namespace gcdump::engines {
namespace {

using gcapi::ExecutionEngine;

class RunWatch {
 public:
  RunWatch(ExecutionEngine& runtime, gcapi::Collector& collector) : patch(runtime), collector_(collector) {
    bool isServer = false;
    figures_.isServer = runtime.booleanSetting("gcServer", "System.GC.Server", &isServer) && isServer ? 1 : 0;
  }

  void suspend(gcapi::SuspendReason reason) {
    const Clock::time_point start = Clock::now();
    patch.forward(&ExecutionEngine::suspend, reason);
    pauseStart_ = start;
  }

  void restart(bool hasCollected) {
    {
      const std::lock_guard lock(mutex_);
      pauses_.add(std::chrono::nanoseconds(Clock::now() - pauseStart_).count());
      readLastCollections();
    }
    patch.forward(&ExecutionEngine::restart, hasCollected);
  }

  RunFigures finish() {
    // This waits for a collection that is under way, so it must come before the lock.
    const std::size_t heapBytes = collector_.heapBytes();
    const std::lock_guard lock(mutex_);
    readLastCollections();
    for (int generation = gcapi::kMaxGeneration, older = 0; generation >= 0; --generation) {
      const int count = collector_.collectionCount(generation, 0);
      figures_.collections[generation] = count - std::exchange(older, count);
    }
    figures_.pauseCount = pauses_.count();
    figures_.pauseTotalNanoseconds = pauses_.total();
    figures_.pauseP99Nanoseconds = pauses_.percentile(99);
    figures_.pauseMaxNanoseconds = pauses_.percentile(100);
    figures_.allocatedBytes = collector_.allocatedBytes();
    figures_.heapBytesAtExit = heapBytes;
    figures_.peakHeapBytes = std::max<std::uint64_t>(figures_.peakHeapBytes, heapBytes);
    figures_.peakResidentBytes =
        leadingNumber(lineAfter(readKernelFile("/proc/self/status"), "VmHWM:")) * 1024;
    return figures_;
  }

  VtablePatch<ExecutionEngine> patch;

 private:
  /// One pause can end a collection of each kind, and a background one ends outside any.
  void readLastCollections() {
    using Kind = gcapi::CollectionKind;
    for (const Kind kind : {Kind::Ephemeral, Kind::FullBlocking, Kind::Background}) {
      std::uint64_t unused = 0;
      std::uint32_t unusedSmall = 0;
      bool unusedFlag = false;
      std::uint64_t committed = 0;
      std::uint64_t promoted = 0;
      std::uint64_t index = 0;
      std::array<std::array<std::uint64_t, 4>, 5> sizes{};
      std::array<std::uint64_t, 2> pauses{};
      collector_.getMemoryInfo(&unused, &unused, &unused, &unused, &unused, &committed, &promoted, &unused,
                               &unused, &index, &unusedSmall, &unusedSmall, &unusedFlag, &unusedFlag,
                               sizes[0].data(), pauses.data(), kind);
      std::uint64_t heapBefore = 0;
      for (const auto& [size, freeBytes, sizeAfter, freeAfter] : sizes)
        heapBefore += size - std::min(size, freeBytes);
      figures_.peakHeapBytes = std::max(figures_.peakHeapBytes, heapBefore);
      figures_.peakCommittedBytes = std::max(figures_.peakCommittedBytes, committed);
      if (std::exchange(lastIndex_[static_cast<std::size_t>(kind)], index) != index)
        figures_.promotedBytes += promoted;
    }
  }

  gcapi::Collector& collector_;
  Clock::time_point pauseStart_;
  std::mutex mutex_;
  PauseHistogram pauses_;
  RunFigures figures_;
  std::array<std::uint64_t, 4> lastIndex_{};
};

RunWatch* runWatch = nullptr;

std::string scaled(std::uint64_t amount, const char* format) {
  std::array<char, 32> text{};
  std::snprintf(text.data(), text.size(), format, static_cast<double>(amount) / 1e6);
  return text.data();
}

std::string describeRun(const RunFigures& figures) {
  const auto time = [](std::uint64_t nanoseconds) { return scaled(nanoseconds, "%.2f ms"); };
  const auto size = [](std::uint64_t bytes) { return scaled(bytes, "%.1f MB"); };
  const auto& [gen0, gen1, gen2] = figures.collections;
  return programNamedBy(ProcessView().arguments()) + " on the " + RecorderSettings::from(ownVariable).engine +
         " engine, " + (figures.isServer != 0 ? "server" : "workstation") + "\n  collections  gen0 " +
         std::to_string(gen0) + ", gen1 " + std::to_string(gen1) + ", gen2 " + std::to_string(gen2) +
         "\n  pauses       total " + time(figures.pauseTotalNanoseconds) + ", p99 " +
         time(figures.pauseP99Nanoseconds) + ", max " + time(figures.pauseMaxNanoseconds) +
         "\n  allocated    " + size(figures.allocatedBytes) + "\n  promoted     " +
         size(figures.promotedBytes) + "\n  heap         peak " + size(figures.peakHeapBytes) + ", at exit " +
         size(figures.heapBytesAtExit) + "\n  committed    " +
         (figures.peakCommittedBytes == 0 ? "unknown without a collection"
                                          : "peak " + size(figures.peakCommittedBytes)) +
         "\n  resident     peak " + size(figures.peakResidentBytes);
}

void reportRun() try {
  const RunFigures figures = runWatch->finish();
  const std::string folder = ownVariable(kFiguresFolderVariable);
  if (folder.empty()) return warnHost(describeRun(figures));
  AtomicFile file(folder + "/" + std::to_string(getpid()));
  file.write(std::as_bytes(std::span(&figures, 1)));
  file.commit();
} catch (const std::exception& failure) {
  warnHost("there are no statistics: " + causeOf(failure));
}

}  // namespace

void watchRun(ExecutionEngine& runtime, gcapi::Collector& collector) {
  runWatch = new RunWatch(runtime, collector);
  runWatch->patch.replace(&ExecutionEngine::suspend,
                          [](ExecutionEngine*, gcapi::SuspendReason reason) { runWatch->suspend(reason); });
  runWatch->patch.replace(&ExecutionEngine::restart,
                          [](ExecutionEngine*, bool hasCollected) { runWatch->restart(hasCollected); });
  std::atexit(reportRun);
}

}  // namespace gcdump::engines
