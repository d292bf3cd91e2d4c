// The SOS-style prompt, apart from the terminal.
#pragma once

#include <string>
#include <vector>

#include "analyzer/shell/session.hpp"

namespace gcdump {

/// Runs one line. Throws an Error if it fails, and the session can go on.
void runShellLine(ShellSession& session, std::string_view line);

struct Completion {
  /// Where in the line the word starts that a candidate replaces.
  std::size_t start = 0;
  std::vector<std::string> candidates;  ///< Sorted.
};

/// The commands, flags or type names that `line` may be about to end with.
Completion completeShellLine(const Heap& heap, std::string_view line);

}  // namespace gcdump
