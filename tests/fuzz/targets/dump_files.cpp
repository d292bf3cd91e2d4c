#include <sys/mman.h>

#include "analyzer/diagnosis/diagnose.hpp"
#include "analyzer/inspect/gcroot_report.hpp"
#include "analyzer/inspect/heap_report.hpp"
#include "analyzer/inspect/verification.hpp"
#include "analyzer/report/findings_report.hpp"
#include "dumpfmt/base/checksum.hpp"
#include "dumpfmt/format/sections.hpp"
#include "dumpfmt/sources/gcdump/gcdump_file.hpp"
#include "tests/fuzz/targets/targets.hpp"

namespace gcdump {
namespace {

/// A file in memory that `write` fills.
std::shared_ptr<const MappedFile> fileOf(const std::function<void(int descriptor)>& write) {
  const Descriptor file(memfd_create("fuzz", MFD_CLOEXEC));
  write(file.get());
  return std::make_shared<MappedFile>(file.get(), "input");
}

std::string bytesOf(const std::function<void(int descriptor)>& write) {
  return std::string(asText(fileOf(write)->bytes()));
}

Snapshot sampleSnapshot() {
  FakeProcess process;
  populate(process);
  Snapshot snapshot = process.capture();
  const MethodId method = snapshot.methods.add({.name = "Finalize", .typeName = "Shop.Order", .il = {0x2a}});
  snapshot.types.back().finalizer = method;
  snapshot.finalizerCalls.push_back({TypeId{0}, method, 1, method});
  History& history = snapshot.history;
  const FrameId frame = history.frames.add({method, "Order.cs", 7});
  history.objectSites.add(ObjectId{1}, history.sites.add({.type = TypeId{0}, .frames = {frame}, .count = 1}));
  history.finalizations.push_back({TypeId{0}, 2, 1});
  history.survivors.push_back({FakeProcess::kHeap, 256, 1, FakeProcess::kHeap});
  snapshot.provenance.provide({Fact::Allocations, Fact::Identity});
  return snapshot;
}

/// Runs what the commands run, against an earlier dump too.
void analyze(Snapshot snapshot) {
  verifySnapshot(snapshot).report(Format::Text);
  const Heap heap(std::move(snapshot));
  heapReport(heap, Format::Json, {});
  static const Heap kEarlier(sampleSnapshot());
  for (const bool isDiff : {false, true}) {
    std::vector<Heap> heaps;
    if (isDiff) heaps.push_back(kEarlier.alias());
    heaps.push_back(heap.alias());
    findingsText(diagnose(Series::of(std::move(heaps))).findings);
  }
  const std::size_t count = heap.snapshot().objects.size();
  if (count == 0) return;
  gcrootReport(heap, heap.snapshot().addressOf(makeId<ObjectId>(count / 2)), {.findsAll = true}, Format::Json,
               {});
}

std::string withSoundChecksums(Bytes input) {
  constexpr std::size_t kTrailerSize = 24;
  std::string file(asText(input));
  const auto putChecksum = [&](std::size_t at, Bytes covered) {
    const std::uint64_t sum = checksum(covered);
    std::memcpy(&file[at], &sum, sizeof sum);
  };
  const std::size_t trailer = input.size() - kTrailerSize;
  const auto start = Cursor(input, "input").seek(trailer).read<std::uint64_t>();
  Cursor directory(input.first(trailer), "input");
  for (directory.seek(start); directory.remaining() > 0;) {
    directory.take(directory.read<std::uint8_t>());
    const auto width = directory.read<std::uint8_t>();
    directory.take(1);
    const std::uint64_t size = directory.read<std::uint64_t>() * width;
    for (std::uint64_t done = 0; done < size; done += kBlockSize) {
      Cursor blocks(input, "input");
      blocks.seek(directory.read<std::uint64_t>());
      const Bytes block = blocks.take(directory.read<std::uint32_t>());
      directory.take(sizeof(std::uint64_t));
      putChecksum(directory.offset() - sizeof(std::uint64_t), block);
    }
  }
  putChecksum(trailer + sizeof start, asBytes(file).subspan(start, trailer - start));
  return file;
}

}  // namespace

std::shared_ptr<const MappedFile> fileWith(Bytes content) {
  return fileOf([&](int file) { writeAll(file, content); });
}

void fuzzDump(Bytes input) {
  analyze(readDump(fileWith(input), Values::Keep));
}

void fuzzDumpSections(Bytes input) {
  fuzzDump(asBytes(withSoundChecksums(input)));
}

std::vector<std::string> dumpSeeds() {
  const Snapshot snapshot = sampleSnapshot();
  const auto writePlain = [&](int file) {
    SectionWriter sections(file, Storage::Mappable);
    writeSnapshotSections(snapshot, sections);
    sections.finish();
  };
  return {bytesOf([&](int file) { writeDump(snapshot, file); }), bytesOf(writePlain)};
}

void fuzzGcDump(Bytes input) {
  analyze(readGcDumpFile(input));
}

std::vector<std::string> gcDumpSeeds() {
  return {bytesOf([](int file) { writeGcDumpFile(sampleSnapshot(), file); })};
}

}  // namespace gcdump
