#include "dumpfmt/format/dump_file.hpp"

#include "dumpfmt/format/archive.hpp"
#include "dumpfmt/format/consistency.hpp"

namespace gcdump {

void writeSnapshotSections(const Snapshot& snapshot, SectionWriter& sections) {
  ArchiveWriter archive(sections);
  Snapshot::describe(archive, snapshot);
}

Snapshot readSnapshotSections(const SectionReader& sections) {
  Snapshot snapshot;
  ArchiveReader archive(sections);
  Snapshot::describe(archive, snapshot);
  return snapshot;
}

DumpWriter::DumpWriter(int descriptor, Values values)
    : sections_(std::make_unique<SectionWriter>(descriptor, Storage::Compressed)), values_(values) {}

DumpWriter::~DumpWriter() = default;

void DumpWriter::drain(Snapshot& snapshot) {
  ArchiveWriter archive(*sections_, ArchiveWriter::Columns::GoOn);
  ObjectTable::describe(archive, snapshot.objects);
  ObjectDetails::describe(archive, snapshot.details);
  if (values_ == Values::Keep) ObjectValues::describeBytes(archive, snapshot.values);
  snapshot.objects = {};
  snapshot.details = {};
  snapshot.values.bytes = {};
}

void DumpWriter::finish(const Snapshot& snapshot) {
  writeSnapshotSections(snapshot, *sections_);
  if (values_ == Values::Keep) {
    ArchiveWriter archive(*sections_);
    ObjectValues::describe(archive, snapshot.values);
  }
  sections_->finish();
}

std::uint64_t DumpWriter::bytesWritten() const {
  return sections_->bytesWritten();
}

void writeDump(const Snapshot& snapshot, int descriptor, Values values) {
  DumpWriter(descriptor, values).finish(snapshot);
}

bool looksLikeDump(Bytes file) {
  return asText(file).starts_with(kDumpMagic);
}

std::uint64_t dumpChecksum(const std::shared_ptr<const MappedFile>& file) {
  SectionReader sections(file);
  sections.checkAllBlocks();
  return sections.directoryChecksum();
}

Snapshot readDump(const std::shared_ptr<const MappedFile>& file, Values values) {
  SectionReader sections(file);
  sections.checkAllBlocks();  // Also of sections that nothing reads.
  Snapshot snapshot = readSnapshotSections(sections);
  if (const auto problem = findInconsistency(snapshot)) sections.failDamaged(*problem);
  file->release(file->bytes());
  if (values == Values::Keep) snapshot.values = readDumpValues(file);
  return snapshot;
}

ObjectValues readDumpValues(const std::shared_ptr<const MappedFile>& file) {
  const SectionReader sections(file);
  ArchiveReader archive(sections);
  ObjectValues values;
  ObjectValues::describe(archive, values);
  return values;
}

}  // namespace gcdump
