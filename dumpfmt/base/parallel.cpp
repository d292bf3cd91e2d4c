#include "dumpfmt/base/parallel.hpp"

#include <sched.h>

#include <algorithm>
#include <atomic>
#include <exception>
#include <system_error>
#include <thread>
#include <vector>

namespace gcdump {
namespace {

/// More threads than this only wait for memory.
constexpr std::size_t kMaxWorkers = 8;

std::size_t usableCores() {
  cpu_set_t cores;
  return sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores) : kMaxWorkers;
}

}  // namespace

void parallelFor(std::size_t count, const std::function<void(std::size_t)>& task) {
  std::atomic<std::size_t> next = 0;
  std::atomic<bool> failed = false;
  std::exception_ptr failure;
  const auto work = [&] {
    try {
      for (auto index = next++; index < count && !failed; index = next++) task(index);
    } catch (...) {
      if (!failed.exchange(true)) failure = std::current_exception();
    }
  };

  const std::size_t workers = std::min({count, usableCores(), kMaxWorkers});
  std::vector<std::thread> helpers;
  helpers.reserve(workers);
  try {
    while (helpers.size() + 1 < workers) helpers.emplace_back(work);
  } catch (const std::system_error&) {  // NOLINT(bugprone-empty-catch): the threads we have will do.
  }
  work();
  for (auto& helper : helpers) helper.join();
  if (failure) std::rethrow_exception(failure);
}

void parallelSlices(std::size_t size, const std::function<void(std::size_t, std::size_t)>& task) {
  constexpr std::size_t kSlice = 1 << 18;
  parallelFor((size + kSlice - 1) / kSlice,
              [&](std::size_t slice) { task(slice * kSlice, std::min(size, (slice + 1) * kSlice)); });
}

}  // namespace gcdump
