// Finds dumps that the user did not name.
#pragma once

#include <string>
#include <vector>

namespace gcdump {

/// Whether a file starts like any kind of dump, or has one packed in it.
bool isDumpFile(const std::string& path);

/// Files stay as they are. A folder stands for the dumps in it, the oldest first, and must have some.
std::vector<std::string> dumpsAmong(const std::vector<std::string>& paths);
/// The dumps in the current folder, newest first.
std::vector<std::string> dumpsInCurrentFolder();

}  // namespace gcdump
