// The loaded DAC. It crashes and hangs on damaged cores, so it lives only in the child of a DacProcess.
#pragma once

#include <optional>
#include <utility>
#include <vector>

#include "dumpfmt/sources/dac/data_target.hpp"

namespace gcdump {

class Dac {
 public:
  /// Throws an Error if the library cannot be loaded or does not take the core.
  explicit Dac(const DacTarget& target);

  const Memory& memory() const { return target_.memory; }
  const DacTarget& target() const { return target_; }

  bool has(const sos::Slot& slot) { return find(slot.interface) != nullptr; }

  /// False too where this runtime lacks the method.
  template <class... Arguments>
  bool call(const sos::Slot& slot, Arguments... arguments) {
    void* object = find(slot.interface);
    return object != nullptr && sos::invoke(object, slot.index, arguments...) >= 0;
  }

  /// For a method whose last argument receives its result.
  template <class Result, class... Arguments>
  std::optional<Result> get(const sos::Slot& slot, Arguments... arguments) {
    Result result{};
    return call(slot, arguments..., &result) ? std::optional(result) : std::nullopt;
  }

  /// For a method that ends in a capacity, an array and the number of entries. Empty on failure.
  template <class Entry, class... Arguments>
  std::vector<Entry> list(const sos::Slot& slot, std::uint32_t capacity, Arguments... arguments) {
    std::vector<Entry> entries(capacity);
    std::uint32_t count = 0;
    if (!call(slot, arguments..., capacity, entries.data(), &count)) return {};
    entries.resize(std::min(count, capacity));
    return entries;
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

  std::optional<sos::MethodData> method(Address methodDesc);

  /// See DataTarget::pretend.
  void pretend(Address address, std::uint32_t value);

 private:
  void* find(const sos::Guid& interface);

  const DacTarget& target_;
  DataTarget dataTarget_;
  void* process_ = nullptr;
  std::vector<std::pair<sos::Guid, void*>> interfaces_;
};

}  // namespace gcdump
