#include "gc/recorder/snapshot/dump_job.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "dumpfmt/capture/string_groups.hpp"
#include "dumpfmt/capture/write_barrier.hpp"
#include "dumpfmt/clr/contract_runtime.hpp"
#include "dumpfmt/native/native_capture.hpp"
#include "gc/recorder/history/history_export.hpp"
#include "gc/recorder/snapshot/heap_survey.hpp"
#include "gc/system/child_setup.hpp"

namespace gcdump {
namespace {

/// Each further thread of the walk takes a few megabytes.
constexpr std::uint64_t kSpareForAllCores = 48'000'000;
constexpr std::uint64_t kMostCachedBytes = 1'000'000;

/// Pages of a file count against the container until they are on disk. It does nothing to a socket.
void dropFromCache(int file) {
  sync_file_range(file, 0, 0,
                  SYNC_FILE_RANGE_WAIT_BEFORE | SYNC_FILE_RANGE_WRITE | SYNC_FILE_RANGE_WAIT_AFTER);
  posix_fadvise(file, 0, 0, POSIX_FADV_DONTNEED);
}

/// Pages that the child has let go of need no copy when the host writes to them.
void dropPages(Address start, Address end) {
  const std::uint64_t page = getpagesize();
  const Address first{(raw(start) + page - 1) / page * page};
  const Address last{raw(end) / page * page};
  if (first < last) madvise(toPointer(first), last - first, MADV_DONTNEED);
}

std::string asLines(const std::vector<std::string>& warnings) {
  std::string lines;
  for (const std::string& warning : warnings) {
    if (lines.size() + warning.size() < Channel::kMaxMessageBytes / 2) lines += warning + "\n";
  }
  return lines;
}

}  // namespace

void DumpJob::run(const Channel& parent, const MemoryGuard& guard, const Pause& pause) {
  releaseFilesExcept({parent.descriptor(), file});
  const SharedMappings shared(layout.regions);
  parent.send({{"released", "1"}});
  setUpSignals(deadline);
  if (guard.isChildExpendable()) becomeFirstVictim();
  const bool isFrugal =
      guard.method() == MemoryGuard::Method::Watched || guard.spareBytes() < kSpareForAllCores;
  if (isFrugal) {
    growSlowly();
  } else {
    growInStrides();
  }
  const native::PageMap pages;
  forbidCoreFile();
  const bool isProgramRunning = guard.method() != MemoryGuard::Method::Paused;
  if (isProgramRunning) {
    shared.copyRuntime();
    parent.send({{"copied", "1"}});
  }

  Snapshot snapshot;
  snapshot.process = std::move(process);
  snapshot.provenance.warnings = std::move(warnings);
  DumpWriter writer(file, values);
  std::uint64_t flushed = 0;
  const auto drain = [&] {
    writer.drain(snapshot);
    if (!isFrugal || writer.bytesWritten() < flushed + kMostCachedBytes) return;
    flushed = writer.bytesWritten();
    dropFromCache(file);
  };
  const Memory memory = Memory::ofThisProcess();
  readZerosWhereUnmapped(memory);
  surveyHeap(layer, memory, layout, snapshot);
  const auto runtime = openContractRuntime(memory, host.describe(memory));
  layout.release = dropPages;
  std::optional<native::NativeCapture> native;
  if (readsNativeMemory) {
    native.emplace(native::NativeSource{memory, shared.asForked(), &pages, residency ? &*residency : nullptr,
                                        guard.spareBytes() / 2, toAddress(&layer), Target{}.libc},
                   layout, snapshot);
  }
  std::optional<Capture> capture(std::in_place, memory, *runtime, snapshot);
  fill(snapshot, *capture,
       {.keepValues = values == Values::Keep,
        .maxStrings = (guard.spareBytes() - (native ? native->bytesTaken() : 0)) / kGroupingBytesPerString,
        .drain = drain,
        .native = native ? &*native : nullptr});
  SnapshotResult result{.objects = capture->objectCount()};
  // Freeing it piece by piece takes time, and the parent ends this process once it has the result.
  if (isFrugal) {
    capture.reset();
    native.reset();
  }
  findWriteBarrier(shared.runtimeCode(), layout.cardTable, snapshot.gc);

  snapshot.process.pauseMicroseconds =
      isProgramRunning ? fromMessage<SnapshotResult>(parent.receive().value_or(Message{})).pauseMicroseconds
                       : pause.length().count();
  writer.finish(snapshot);
  result.warnings = asLines(snapshot.provenance.warnings);
  parent.send(toMessage(result));
}

void DumpJob::fill(Snapshot& snapshot, Capture& capture, const CaptureOptions& options) const {
  capture.walk(layout, options);

  HistoryExport history(capture, snapshot);
  history.add(layer.allocations, keepsSamples);
  history.add(layer.finalizations);
  history.add(layer.identity);
  if (options.native != nullptr) history.addMallocSamples(*options.native);
}

}  // namespace gcdump
