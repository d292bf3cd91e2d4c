// What a report says of a suspect.
#pragma once

#include "analyzer/findings/inquiry.hpp"

namespace gcdump {

/// Figures, path, origins and the pattern's words. The severity is left to the caller.
Finding describeSuspect(const Inquiry& inquiry, const Suspect& suspect);

}  // namespace gcdump
