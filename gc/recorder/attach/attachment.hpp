// Starts the recorder on the runtime's built-in collector. Each outcome is the profiler's answer to the
// runtime.
#pragma once

#include "dumpfmt/protocol/attaching.hpp"
#include "gc/recorder/attach/profiler_info.hpp"

namespace gcdump {

/// In a running program. The recorder has no triggers until its client sends them.
AttachOutcome attachNow(ProfilerInfo info) noexcept;

/// At the start of a runtime that has not loaded the recorder as its collector. The recorder then starts with
/// the settings of the environment, once the runtime loads the program's first module.
AttachOutcome prepareToAttach(ProfilerInfo info) noexcept;
void moduleLoaded() noexcept;

}  // namespace gcdump
