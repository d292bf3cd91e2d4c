#pragma once

#include <string>

namespace gcdump {

/// The absolute path of a file that is installed with the program, in <prefix>/lib/gcdump. Throws if it is
/// missing.
std::string installedFile(const std::string& name);

/// Whether `dotnet tool install` or `dnx` has put it here.
bool isDotnetTool();

/// The absolute path of the running gcdump.
std::string programPath();

}  // namespace gcdump
