// Cores from gcore and the kernel leave out mapped files, and with them the metadata that names types. The
// assemblies on disk fill that in. They are only ever read as data, and only if the core vouches for them.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "dumpfmt/sources/core/runtime_search.hpp"

namespace gcdump {

struct AssemblyFiles {
  std::vector<std::shared_ptr<const MappedFile>> files;
  std::vector<Column<std::byte>> images;  ///< Of files that had to be laid out.
  std::vector<MemoryRange> ranges;
  /// The names of assemblies that are neither in the core nor on disk.
  std::vector<std::string> missing;
};

/// The runtime's own assemblies come from `runtimeFolders`, which hold the same build. Others are looked for
/// only if the core lacks them: in `folders`, then where the process had them.
AssemblyFiles findAssemblies(const ProcessImage& core, const LoadedRuntime& loaded,
                             const std::vector<std::string>& runtimeFolders,
                             const std::vector<std::string>& folders);

}  // namespace gcdump
