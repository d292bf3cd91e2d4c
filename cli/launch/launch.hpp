// Starting programs under the recorder.
#pragma once

#include <string>
#include <vector>

#include "dumpfmt/protocol/settings.hpp"

namespace gcdump {

/// <prefix>/lib/gcdump, which holds the recorder.
std::string privateFolder();

/// The variables that put every .NET program which inherits them under this recorder.
Environment recorderEnvironment(const RecorderSettings& settings, const std::string& library);

/// The recorder that fits the program which `command` starts. Throws where the command tells that none can be
/// loaded.
std::string recorderForCommand(const std::vector<std::string>& command);

/// Replaces this process, so the command gets its pid, streams and signals. Throws if it cannot.
[[noreturn]] void execute(const std::vector<std::string>& command, const Environment& environment);

/// Runs a command on this process's streams, and passes on the signals that ask to end. Returns its exit
/// code, or 128 plus the signal that ended it. Throws if it cannot be started.
int runAndWait(const std::vector<std::string>& command, const Environment& environment);

}  // namespace gcdump
