// Looks at memory while the program runs, since the kernel gives no warning before it kills.
#pragma once

#include <chrono>

#include "dumpfmt/os/memory_budget.hpp"
#include "gc/recorder/snapshot/snapshotter.hpp"

namespace gcdump {

/// How long to wait before the next look at a mark that is this many bytes away.
std::chrono::milliseconds timeToReach(std::uint64_t bytes);

/// What --when-memory measures: the fullest of the containers, else the heap against its hard limit, else
/// the machine. `heap` has no limit where there is none.
Allowance watchedAllowance(const std::vector<Allowance>& allowances, const std::function<Allowance()>& heap);

/// Starts the thread that makes the recorder's history give way to the program. Both must live for good.
void startHistoryWatch(Layer& layer, Snapshotter& snapshotter, const std::stop_token& stop);

}  // namespace gcdump
