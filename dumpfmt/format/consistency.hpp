#pragma once

#include <optional>
#include <string>

#include "dumpfmt/model/snapshot.hpp"

namespace gcdump {

/// The first broken promise of the model: an id out of range, columns of unequal length, a list out of order.
/// The analyzer indexes without checking, so nothing read from a file may skip this.
std::optional<std::string> findInconsistency(const Snapshot& snapshot);

}  // namespace gcdump
