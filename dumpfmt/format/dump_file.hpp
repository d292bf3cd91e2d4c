// The .dump file, as specified in docs/dump-format.md.
#pragma once

#include <cstdint>
#include <memory>

#include "dumpfmt/base/file.hpp"
#include "dumpfmt/model/snapshot.hpp"

namespace gcdump {

/// Whether to take the objects' own bytes, which are user data.
enum class Values : std::uint8_t { Omit, Keep };

/// Writes front to back, so a pipe will do.
void writeDump(const Snapshot& snapshot, int descriptor, Values values = Values::Omit);

bool looksLikeDump(Bytes file);

/// The checksum that the file stores for its whole content, after checking it. Decompresses nothing.
std::uint64_t dumpChecksum(const std::shared_ptr<const MappedFile>& file);

/// Throws an Error for a cut, damaged or inconsistent file.
Snapshot readDump(const std::shared_ptr<const MappedFile>& file, Values values = Values::Omit);

/// Empty for a dump that was taken without values.
ObjectValues readDumpValues(const std::shared_ptr<const MappedFile>& file);

class SectionReader;
class SectionWriter;

/// A snapshot's sections alone, without values and without checks for consistency: for a cache.
void writeSnapshotSections(const Snapshot& snapshot, SectionWriter& sections);
Snapshot readSnapshotSections(const SectionReader& sections);

}  // namespace gcdump
