// The manual page and the shells' completions, made from what the commands declare so that they cannot go
// stale.
#pragma once

#include <string>

namespace gcdump {

/// gcdump(1) in roff.
std::string manualPage();

/// `shell` is "bash", "zsh" or "fish".
std::string completionScript(const std::string& shell);

}  // namespace gcdump
