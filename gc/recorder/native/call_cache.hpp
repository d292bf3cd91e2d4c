#pragma once

#include <array>

#include "gc/recorder/history/landmark.hpp"
#include "gc/recorder/native/sample_table.hpp"

namespace gcdump {

/// Remembers what callsBefore said, since that is a system call. For one thread at a time.
class CallCache {
 public:
  void fillCalls(NativeAllocation& sample) {
    // Other code may take the place of what is unloaded.
    constexpr std::uint64_t kLifeMs = 1000;
    if (sample.moment.timeMs > clearedMs_ + kLifeMs) {
      entries_.fill({});
      clearedMs_ = sample.moment.timeMs;
    }
    std::size_t known = 0;
    for (; known < sample.depth; ++known) {
      const Pair& pair = pairOf(sample.stack[known]);
      const Entry& entry = pair[pair[0].returnAddress == sample.stack[known] ? 0 : 1];
      if (entry.returnAddress != sample.stack[known]) break;
      sample.calls[known] = entry.call;
    }
    if (known == sample.depth) return;
    for (const std::uint64_t call : callsBefore({&sample.stack[known], sample.depth - known})) {
      Pair& pair = pairOf(sample.stack[known]);
      if (pair[0].returnAddress != sample.stack[known]) pair[1] = pair[0];
      pair[0] = {sample.stack[known], call};
      sample.calls[known++] = call;
    }
  }

 private:
  static constexpr int kPairBits = 10;
  struct Entry {
    Address returnAddress{};
    std::uint64_t call = 0;
  };
  using Pair = std::array<Entry, 2>;

  Pair& pairOf(Address address) { return entries_[raw(address) * 0x9e3779b97f4a7c15 >> (64 - kPairBits)]; }

  std::array<Pair, std::size_t{1} << kPairBits> entries_{};
  std::uint64_t clearedMs_ = 0;
};

}  // namespace gcdump
