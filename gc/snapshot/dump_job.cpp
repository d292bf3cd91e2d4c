#include "gc/snapshot/dump_job.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include "dumpfmt/capture/write_barrier.hpp"
#include "dumpfmt/clr/contract_runtime.hpp"
#include "dumpfmt/format/dump_file.hpp"
#include "gc/history/history_export.hpp"
#include "gc/snapshot/heap_survey.hpp"
#include "gc/system/child_setup.hpp"

namespace gcdump {
namespace {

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

void DumpJob::run(const Channel& parent) {
  releaseFilesExcept({parent.descriptor(), file});
  const SharedMappings shared(layout.regions);
  parent.send({{"released", "1"}});
  dropSignalHandlers(deadline);
  becomeFirstVictim();
  if (isMemoryTight) growSlowly();
  forbidCoreFile();
  shared.copyRuntime();
  parent.send({{"copied", "1"}});

  Snapshot snapshot;
  snapshot.process = std::move(process);
  snapshot.provenance.warnings = std::move(warnings);
  capture(snapshot);
  findWriteBarrier(shared.runtimeCode(), layer.cardTable, snapshot.gc);

  auto result = fromMessage<SnapshotResult>(parent.receive().value_or(Message{}));
  snapshot.process.pauseMicroseconds = result.pauseMicroseconds;
  writeDump(snapshot, file, keepsValues ? Values::Keep : Values::Omit);
  result.objects = snapshot.objects.size();
  result.warnings = asLines(snapshot.provenance.warnings);
  parent.send(toMessage(result));
}

void DumpJob::capture(Snapshot& snapshot) {
  const Memory memory = Memory::ofThisProcess();
  surveyHeap(layer, memory, layout);
  surveyCollector(layer, memory, snapshot.process);
  layout.release = dropPages;

  const auto runtime = openContractRuntime(memory, contractDescriptor);
  Capture capture(memory, *runtime, snapshot);
  capture.walk(layout, {.keepValues = keepsValues});

  HistoryExport history(capture, snapshot);
  history.add(layer.allocations);
  history.add(layer.finalizations);
  history.add(layer.identity);
}

}  // namespace gcdump
