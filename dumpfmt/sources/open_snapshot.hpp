// Reads a snapshot from any kind of file, told apart by content.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "dumpfmt/base/file.hpp"
#include "dumpfmt/format/dump_file.hpp"
#include "dumpfmt/model/snapshot.hpp"

namespace gcdump {

/// In place of a folder: read a core with no file of the runtime or the application.
inline constexpr std::string_view kNoRuntimeFiles = "none";

struct ImportOptions {
  /// More folders in which to look for a core's runtime and assemblies.
  std::vector<std::string> runtimeFolders;
};

/// An ELF core or a Windows minidump. For both tests, the first page of a file is enough.
bool startsLikeProcessImage(Bytes start);
/// Any kind of dump that is not packed.
bool startsLikeDump(Bytes start);

/// Unpacks the file if need be. Leaves Snapshot::values empty. Throws an Error that names the cause and the
/// way out.
Snapshot openSnapshot(const std::shared_ptr<const MappedFile>& file, const ImportOptions& options);

/// The objects' own bytes, from a core or a dump taken with values. Empty for any other file.
ObjectValues openValues(const std::shared_ptr<const MappedFile>& file);

}  // namespace gcdump
