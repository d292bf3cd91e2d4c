// The two requests that we send over the runtime's diagnostics protocol.
#pragma once

#include <chrono>
#include <string>

#include "dumpfmt/base/error.hpp"
#include "dumpfmt/protocol/attaching.hpp"
#include "dumpfmt/sources/live/dotnet_process.hpp"

namespace gcdump {

/// The runtime has answered that it wrote no core. The process runs on.
class CoreRefused : public Error {
 public:
  using Error::Error;
};

/// Has the runtime write a core with its heap to `path`, as the process sees it. Returns when that is done.
void requestCore(const DotnetProcess& process, const std::string& path, std::chrono::seconds timeout);

/// Has the runtime load the library at `path`, as the process sees it, as the recorder's profiler.
AttachOutcome requestProfiler(const DotnetProcess& process, const std::string& path,
                              std::chrono::seconds timeout);

}  // namespace gcdump
