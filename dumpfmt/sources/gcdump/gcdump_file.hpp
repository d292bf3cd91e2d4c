// The .gcdump files of dotnet-gcdump and PerfView. See docs/gcdump-files.md.
#pragma once

#include "dumpfmt/base/cursor.hpp"
#include "dumpfmt/model/snapshot.hpp"

namespace gcdump {

bool looksLikeGcDumpFile(Bytes file);

/// Throws an Error for a damaged file, or one that ends early. A whole file that holds only part of a heap
/// is read, and its provenance says so. The snapshot keeps no view of `file`.
Snapshot readGcDumpFile(Bytes file);

/// Writes the live objects, front to back. Throws an Error if they exceed the format's 2 GB.
void writeGcDumpFile(const Snapshot& snapshot, int descriptor);

}  // namespace gcdump
