// Windows minidumps, as Task Manager, ProcDump and dotnet-dump write them.
#pragma once

#include "dumpfmt/sources/image/process_image.hpp"

namespace gcdump {

/// Throws an Error that names the cause and the way out for one that is cut or damaged, has no heap, or is
/// not of an x64 process on Windows, and for one of .NET Framework.
ProcessImage readMinidump(Bytes file);

}  // namespace gcdump
