// The loaded DAC. It crashes and hangs on damaged cores, so it lives only in the child of a DacProcess.
#pragma once

#include <optional>
#include <vector>

#include "dumpfmt/sources/dac/data_target.hpp"

namespace gcdump {

class Dac {
 public:
  /// Throws an Error if the library cannot be loaded or does not take the core.
  explicit Dac(const DacTarget& target);

  /// Calls a method of sos::kSos whose last argument receives its result.
  template <class Result, class... Arguments>
  std::optional<Result> get(int slot, Arguments... arguments) {
    Result result{};
    return sos::invoke(sos_, slot, arguments..., &result) >= 0 ? std::optional(result) : std::nullopt;
  }

  /// Reads one of the DAC's enumerators to its end and releases it.
  template <class Entry>
  static std::vector<Entry> drain(void* enumerator) {
    std::vector<Entry> entries;
    std::array<Entry, 256> batch{};
    constexpr auto kCapacity = static_cast<std::uint32_t>(batch.size());
    for (std::uint32_t count = 0;
         sos::invoke(enumerator, sos::kEnumNext, kCapacity, batch.data(), &count) >= 0 && count > 0;) {
      entries.insert(entries.end(), batch.begin(), batch.begin() + std::min(count, kCapacity));
    }
    sos::invoke(enumerator, sos::kRelease);
    return entries;
  }

 private:
  DataTarget dataTarget_;
  void* sos_ = nullptr;
};

}  // namespace gcdump
