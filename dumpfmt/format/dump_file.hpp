// The .dump file, as specified in docs/dump-format.md.
#pragma once

#include <cstdint>
#include <memory>

#include "dumpfmt/base/file.hpp"
#include "dumpfmt/model/snapshot.hpp"

namespace gcdump {

/// Whether to take the objects' own bytes, which are user data.
enum class Values : std::uint8_t { Omit, Keep };

class SectionReader;
class SectionWriter;

/// Writes a dump while its snapshot is still being filled. It goes front to back, so a pipe will do.
class DumpWriter {
 public:
  DumpWriter(int descriptor, Values values);
  DumpWriter(const DumpWriter&) = delete;
  DumpWriter& operator=(const DumpWriter&) = delete;
  ~DumpWriter();

  /// Takes what has been added so far out of the columns that grow with the heap: those of `objects`, of
  /// `details` and of `values`. Later entries go on with the numbering as if these were still there.
  void drain(Snapshot& snapshot);
  /// Writes all the rest.
  void finish(const Snapshot& snapshot);

  std::uint64_t bytesWritten() const;

 private:
  std::unique_ptr<SectionWriter> sections_;
  Values values_;
};

void writeDump(const Snapshot& snapshot, int descriptor, Values values = Values::Omit);

bool looksLikeDump(Bytes file);

/// The checksum that the file stores for its whole content, after checking it. Decompresses nothing.
std::uint64_t dumpChecksum(const std::shared_ptr<const MappedFile>& file);

/// Throws an Error for a cut, damaged or inconsistent file.
Snapshot readDump(const std::shared_ptr<const MappedFile>& file, Values values = Values::Omit);

/// Empty for a dump that was taken without values.
ObjectValues readDumpValues(const std::shared_ptr<const MappedFile>& file);

/// A snapshot's sections alone, without values and without checks for consistency: for a cache.
void writeSnapshotSections(const Snapshot& snapshot, SectionWriter& sections);
Snapshot readSnapshotSections(const SectionReader& sections);

}  // namespace gcdump
