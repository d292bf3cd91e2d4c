#pragma once

#include <cstddef>
#include <functional>

namespace gcdump {

/// Runs `task(0)` to `task(count - 1)` on the cores that this process may use, and rethrows the first
/// exception. Where no thread can be started, the caller does all the work.
void parallelFor(std::size_t count, const std::function<void(std::size_t)>& task);

/// Like parallelFor, over consecutive slices `[first, last)` of `size` items.
void parallelSlices(std::size_t size, const std::function<void(std::size_t first, std::size_t last)>& task);

inline void inParallel(const std::function<void()>& one, const std::function<void()>& other) {
  parallelFor(2, [&](std::size_t index) { index == 0 ? one() : other(); });
}

}  // namespace gcdump
