#pragma once

#include <vector>

#include "dumpfmt/base/ids.hpp"

namespace gcdump {

/// Return addresses, innermost first.
using CallStack = std::vector<Address>;

inline constexpr std::size_t kMaxStackDepth = 48;

/// The calling thread's stack from its innermost managed frame. Native frames may be among the later ones.
CallStack captureManagedStack();

}  // namespace gcdump
