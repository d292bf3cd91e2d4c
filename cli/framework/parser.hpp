#pragma once

#include <string>
#include <vector>

#include "cli/framework/command.hpp"

namespace gcdump {

/// Fills the command's variables from its arguments. Returns false after printing help, and throws an Error
/// for bad usage.
bool parseArguments(const CommandInfo& info, Command& command, std::vector<std::string> arguments);

}  // namespace gcdump
