#pragma once

#include <string>

#include "gc/recorder/hooks/layer.hpp"
#include "gc/system/host.hpp"

namespace gcdump {

/// Collects and lets finalizers run, again and again until that frees nothing more. Returns a warning for the
/// dump if it could not, else nothing.
std::string settle(Layer& layer, Deadline deadline);

}  // namespace gcdump
