#include "gc/recorder/service/memory_watch.hpp"

#include <algorithm>

namespace gcdump {

std::chrono::milliseconds timeToReach(std::uint64_t bytes) {
  // About as fast as the kernel hands out new pages to a thread.
  constexpr std::uint64_t kBytesPerMillisecond = 2'000'000;
  return std::chrono::milliseconds(std::clamp<std::uint64_t>(bytes / kBytesPerMillisecond, 10, 1000));
}

Allowance watchedAllowance(const std::vector<Allowance>& allowances, const std::function<Allowance()>& heap) {
  std::optional<Allowance> fullest;
  for (const Allowance& allowance : allowances) {
    if (allowance.kind != Allowance::Kind::Container) continue;
    if (!fullest || allowance.shareUsed() > fullest->shareUsed()) fullest = allowance;
  }
  if (fullest) return *fullest;
  const Allowance ofHeap = heap();
  return ofHeap.limit != 0 ? ofHeap : allowances.front();
}

void startHistoryWatch(Layer& layer, Snapshotter& snapshotter, const std::stop_token& stop) {
  startQuietThread("gcdump-watch", [&layer, &snapshotter, stop] {
    constexpr std::chrono::milliseconds kWhileIdle{100};
    const MemoryBudget budget;
    for (auto wait = kWhileIdle; sleepUnlessStopped(std::exchange(wait, kWhileIdle), stop);) {
      if (!layer.hasHistoryToGiveUp()) continue;
      try {
        // What a snapshot's child takes comes back, and is no reason to forget anything.
        snapshotter.betweenSnapshots([&] {
          const Allowance allowance = budget.tightest();
          wait = timeToReach(allowance.room);
          return layer.fitHistoryInto(allowance);
        });
      } catch (const std::exception&) {
        // Memory is short, or the process is exiting. The next look may fare better.
      }
    }
  }).detach();
}

}  // namespace gcdump
