// A minidump of the kind "Heap" leaves out the code and constants of modules, and with them the metadata that
// names types. Their files fill that in. They are only ever read as data.
#pragma once

#include "dumpfmt/sources/core/assembly_files.hpp"

namespace gcdump {

/// Lays out each module that has a file of the same name and build in `folders`, as Windows did.
AssemblyFiles findWindowsModules(const ProcessImage& dump, const LoadedRuntime& loaded,
                                 const std::vector<std::string>& folders);

}  // namespace gcdump
