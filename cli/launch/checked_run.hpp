// Runs the command of `gcdump check -- COMMAND` under the recorder and the startup hook.
#pragma once

#include <string>
#include <vector>

#include "cli/launch/scoped_resources.hpp"

namespace gcdump {

/// Owns the temporary folder in which the hook records.
class CheckedRun {
 public:
  /// Returns the command's exit status. With `keepsStdoutClean` its output goes to stderr.
  int run(const std::vector<std::string>& command, const std::string& engine, bool keepsStdoutClean) const;

  const std::string& folder() const { return folder_.path(); }
  /// Copies the recording into a new folder inside `parent`, and returns that.
  std::string keepIn(const std::string& parent) const;

 private:
  TemporaryFolder folder_{"gcdump-check-"};
};

}  // namespace gcdump
