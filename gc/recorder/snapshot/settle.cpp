#include "gc/recorder/snapshot/settle.hpp"

namespace gcdump {
namespace {

/// Unloading a load context takes about four.
constexpr int kMaxRounds = 8;

bool awaitFinalizers(Layer& layer, Deadline deadline) {
  while (layer.engine.collector.readyFinalizerCount() != 0 || layer.finalizer.isBusy()) {
    if (hasPassed(deadline)) return false;
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
  return true;
}

}  // namespace

std::string settle(Layer& layer, Deadline deadline) {
  gcapi::Collector& collector = layer.engine.collector;
  if (collector.latencyMode() == gcapi::LatencyMode::NoGcRegion) {
    return "The heap was not settled, because a collection would have ended the program's no-GC region.";
  }
  // The framework has objects that are finalized after every full collection, so a count may never reach 0.
  std::uint64_t finalizedBefore = 0;
  for (int round = 0; round < kMaxRounds; ++round) {
    const std::uint64_t passed = layer.finalizer.passed();
    collector.collect(gcapi::kMaxGeneration, false, gcapi::kBlocking);
    if (!awaitFinalizers(layer, deadline)) {
      return "The heap did not settle in time: finalizers were still running. One of them may be blocked.";
    }
    const std::uint64_t finalized = layer.finalizer.passed() - passed;
    if (finalized == 0 || finalized == finalizedBefore || hasPassed(deadline)) break;
    finalizedBefore = finalized;
  }
  return {};
}

}  // namespace gcdump
