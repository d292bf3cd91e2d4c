// The one request that we send over the runtime's diagnostics protocol.
#pragma once

#include <chrono>
#include <string>

#include "dumpfmt/import/live/dotnet_process.hpp"

namespace gcdump {

/// Has the runtime write a core with its heap to `path`, as the process sees it. Returns when that is done.
void requestCore(const DotnetProcess& process, const std::string& path, std::chrono::seconds timeout);

}  // namespace gcdump
