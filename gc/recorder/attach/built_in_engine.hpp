// Finds the interfaces between a running runtime and its built-in collector, without symbols.
#pragma once

#include "dumpfmt/protocol/attaching.hpp"
#include "gc/interface/engine.hpp"

namespace gcdump {

struct AttachRefused {
  AttachOutcome outcome;
};

/// Calls nothing and writes nothing. An interface counts as found only if the code of a getter in it names
/// the variable that it should, and no other candidate's does. Throws AttachRefused.
RunningEngine findBuiltInEngine(const void* runtimeCode);

}  // namespace gcdump
