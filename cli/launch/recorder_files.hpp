// The recorder's library for each platform, in this installation.
#pragma once

#include <string>
#include <vector>

#include "dumpfmt/model/target.hpp"

namespace gcdump {

/// As .NET calls them: "linux-x64", "linux-musl-arm64".
std::vector<std::string> platformNames();
std::string platformNameOf(Target target);

/// Throws if this installation has none for the platform.
std::string recorderLibrary(const std::string& platform = platformNameOf({}));

/// The same, by a path that is still there after an update. A .NET tool's own folder is named after its
/// version, so there it is a copy among the user's data.
std::string lastingRecorderLibrary(const std::string& platform);

}  // namespace gcdump
