// Dumps as they arrive: compressed, in a zip or a tar, or through a pipe.
#pragma once

#include "dumpfmt/sources/packed/scratch_file.hpp"

namespace gcdump {

/// Tells a dump by its first bytes.
using DumpTest = bool (*)(Bytes start);

/// Whether `path` is "-", for standard input, or a pipe that the shell made, as for `<(COMMAND)`.
bool isStream(const std::string& path);

/// Maps a file, or all that a stream delivers. A stream is read once, and then gives the same bytes again.
std::shared_ptr<const MappedFile> openInput(const std::string& path);

/// The one dump in a file that is compressed, an archive or both; null for any other file. The Error for no
/// dump, several, or more than `mostBytes` in all, speaks of the file as "it".
std::shared_ptr<const MappedFile> unpackDump(const MappedFile& file, DumpTest isDump,
                                             std::uint64_t mostBytes = kMostUnpackedBytes);

/// A quick look, which writes nothing: whether such a file has a dump that starts within its first 64 MB.
bool holdsPackedDump(Bytes file, DumpTest isDump);

}  // namespace gcdump
