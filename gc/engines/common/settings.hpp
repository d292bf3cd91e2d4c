// What the runtime's configuration and gcdump's options ask of an engine.
#pragma once

#include "dumpfmt/protocol/settings.hpp"
#include "gc/engines/common/object.hpp"

namespace gcdump::engines {

inline constexpr std::size_t kUnlimited = SIZE_MAX / 4;

struct MemoryLimits {
  std::size_t physical = 0;  ///< The machine's memory, or the container's where that is less.
  std::size_t hardLimit = kUnlimited;
  bool isConfigured = false;  ///< Otherwise a hard limit comes from the container.

  bool hasHardLimit() const { return hardLimit != kUnlimited; }
  std::size_t available() const { return hasHardLimit() ? hardLimit : physical; }
  /// GCHeapHardLimit, else GCHeapHardLimitPercent, else three quarters of a container's memory.
  static MemoryLimits read(gcapi::ExecutionEngine& runtime);
};

struct Settings {
  MemoryLimits memory;
  bool isServer = false;
  bool isConcurrent = true;
  bool retainsMemory = false;
  unsigned workerCount = 1;
  std::size_t lohThreshold = 85'000;
  std::size_t gen0Budget = 0;  ///< Zero lets it adapt.
  std::size_t mostGen0Budget = kUnlimited;
  bool verifiesHeap = false;
  std::size_t stressInterval = 0;  ///< In bytes allocated. Zero is off.

  static Settings read(gcapi::ExecutionEngine& runtime, const RecorderSettings& options);
};

/// The bytes in use on the machine, or in the container if it has a limit.
std::size_t memoryInUse(const MemoryLimits& limits);

}  // namespace gcdump::engines
