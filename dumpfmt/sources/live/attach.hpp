// Loads the recorder into a running process.
#pragma once

#include <chrono>

#include "dumpfmt/protocol/client.hpp"
#include "dumpfmt/sources/live/dotnet_process.hpp"

namespace gcdump {

/// What is known beforehand to stand in the way, as in "because ...". Empty if nothing does.
std::string whyNotAttachable(const DotnetProcess& process);

/// Ask that first. `library` is the recorder that fits the process, as the caller sees it. Throws an Error
/// that gives the cause.
RecorderClient attachRecorder(const DotnetProcess& process, const std::string& library,
                              std::chrono::seconds timeout);

}  // namespace gcdump
