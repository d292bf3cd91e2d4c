// Finds the files of the runtime that a core is from, in places that this machine's user controls.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "dumpfmt/base/file.hpp"
#include "dumpfmt/sources/core/runtime_build.hpp"

namespace gcdump {

struct RuntimeFiles {
  std::shared_ptr<const MappedFile> library;  ///< libcoreclr.so.
  std::string dacPath;                        ///< Empty if there is none beside it.
  /// Where its own assemblies are.
  std::vector<std::string> assemblyFolders;
  std::string version;
};

/// Looks among the installed runtimes and NuGet's packages, then in `folders`, for the same build.
std::optional<RuntimeFiles> findRuntime(const RuntimeBuild& build, const std::vector<std::string>& folders);

/// The roots of the dotnet installations that this machine may have, as absolute paths.
std::vector<std::string> dotnetInstallations();

/// Null unless `path` is a regular file that we can read. Never opens a device or a pipe.
std::shared_ptr<const MappedFile> mapIfPresent(const std::string& path);

}  // namespace gcdump
