// Takes a snapshot of a process that has no recorder, by way of a core.
#pragma once

#include <chrono>
#include <functional>

#include "dumpfmt/sources/live/dotnet_process.hpp"
#include "dumpfmt/sources/open_snapshot.hpp"

namespace gcdump {

struct PauseOptions {
  ImportOptions import;
  std::chrono::seconds timeout{300};
  Values values = Values::Omit;
  /// Gets a sentence on what is about to happen, once all checks have passed. It throws to decline.
  std::function<void(const std::string& consequences)> obtainConsent;
};

/// Freezes the process while its runtime writes a core into a private folder. The folder is removed however
/// this process ends. Checks for a matching runtime and for room before it disturbs the process.
Snapshot snapshotByPausing(const DotnetProcess& process, const PauseOptions& options);

}  // namespace gcdump
