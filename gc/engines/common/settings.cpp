#include "gc/engines/common/settings.hpp"

#include <unistd.h>

#include "dumpfmt/os/memory_budget.hpp"
#include "gc/engines/common/arena.hpp"

namespace gcdump::engines {
namespace {

bool flagSetting(gcapi::ExecutionEngine& runtime, const char* name, const char* key, bool fallback) {
  bool value = false;
  return runtime.booleanSetting(name, key, &value) ? value : fallback;
}

/// Zero if it is not set.
std::size_t numberSetting(gcapi::ExecutionEngine& runtime, const char* name, const char* key) {
  std::int64_t value = 0;
  return runtime.integerSetting(name, key, &value) && value > 0 ? value : 0;
}

}  // namespace

MemoryLimits MemoryLimits::read(gcapi::ExecutionEngine& runtime) {
  constexpr std::size_t kLeastInContainer = 20 * kMiB;
  const auto machine = static_cast<std::size_t>(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE));
  const std::size_t container = MemoryBudget().containerLimit();
  const bool isContained = container != 0 && container < machine;
  MemoryLimits limits{.physical = isContained ? container : machine};

  std::size_t configured = numberSetting(runtime, "GCHeapHardLimit", "System.GC.HeapHardLimit");
  const std::size_t percent =
      numberSetting(runtime, "GCHeapHardLimitPercent", "System.GC.HeapHardLimitPercent");
  if (configured == 0 && percent < 100) configured = limits.physical / 100 * percent;
  limits.isConfigured = configured != 0;
  if (limits.isConfigured) {
    limits.hardLimit = std::min(configured, kUnlimited);
  } else if (isContained) {
    limits.hardLimit = std::max(container / 4 * 3, kLeastInContainer);
  }
  return limits;
}

Settings Settings::read(gcapi::ExecutionEngine& runtime, const RecorderSettings& options) {
  Settings settings{
      .memory = MemoryLimits::read(runtime),
      .isServer = flagSetting(runtime, "gcServer", "System.GC.Server", false),
      .isConcurrent = flagSetting(runtime, "gcConcurrent", "System.GC.Concurrent", true),
      .retainsMemory = flagSetting(runtime, "GCRetainVM", "System.GC.RetainVM", false),
      .gen0Budget = numberSetting(runtime, "GCgen0size", "System.GC.Gen0Size"),
      .verifiesHeap = options.verifiesHeap,
      .stressInterval = options.stressBytes,
  };
  settings.lohThreshold = std::clamp(numberSetting(runtime, "GCLOHThreshold", "System.GC.LOHThreshold"),
                                     settings.lohThreshold, kRegionSize / 4);
  if (const std::size_t most = numberSetting(runtime, "GCGen0MaxBudget", "System.GC.Gen0MaxBudget"))
    settings.mostGen0Budget = most;
  if (settings.isServer) {
    const std::size_t heaps = numberSetting(runtime, "GCHeapCount", "System.GC.HeapCount");
    const std::size_t cores = std::max(runtime.processorCount(), 1U);
    settings.workerCount = heaps != 0 ? std::min(heaps, cores) : cores;
  }
  return settings;
}

std::size_t memoryInUse(const MemoryLimits& limits) {
  // Never destroyed, as collections go on while the process exits.
  static const auto* const kBudget = new MemoryBudget();
  return limits.physical - std::min<std::size_t>(limits.physical, kBudget->room());
}

}  // namespace gcdump::engines
