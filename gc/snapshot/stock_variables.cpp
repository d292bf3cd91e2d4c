#include "gc/snapshot/stock_variables.hpp"

#include <algorithm>
#include <array>

#include "gc/runtime/engine.hpp"

namespace gcdump {
namespace {

/// One array in sections: the registered objects of each generation, then two lists of ready ones.
struct FinalizeQueue {
  static constexpr std::size_t kGenerations = gcapi::kPinnedGeneration + 1;

  std::array<Address, kGenerations + 2> sectionEnds;
  Address start;
  Address end;

  bool isPlausible() const {
    return start != Address{} && start <= sectionEnds.front() && std::ranges::is_sorted(sectionEnds) &&
           sectionEnds.back() <= end;
  }
};

}  // namespace

std::uint32_t StockVariables::heapCount() const {
  return isServer() ? memory_.read<std::uint32_t>(toAddress(variables_.heapCount)) : 1;
}

bool StockVariables::hasDatas() const {
  return isServer() && memory_.read<int>(toAddress(variables_.adaptationMode)) == 1;
}

Address StockVariables::finalizeQueueOf(std::uint32_t heap) const {
  if (!isServer()) return memory_.pointer(toAddress(variables_.finalizeQueue));
  constexpr std::size_t kQueueField = 2;
  const Address heaps = memory_.pointer(toAddress(variables_.heaps));
  const auto offset = memory_.read<std::uint32_t>(toAddress(variables_.heapFieldOffsets + kQueueField));
  return memory_.pointer(memory_.pointer(heaps + heap * sizeof(Address)) + offset);
}

std::optional<std::vector<Address>> StockVariables::registeredForFinalization() const {
  std::vector<Address> objects;
  for (std::uint32_t heap = 0; heap < heapCount(); ++heap) {
    const auto queue = memory_.read<FinalizeQueue>(finalizeQueueOf(heap));
    if (!queue.isPlausible()) return std::nullopt;
    const std::uint64_t size = queue.sectionEnds[FinalizeQueue::kGenerations - 1] - queue.start;
    const Bytes slots = memory_.view(queue.start, size);
    if (slots.size() != size) return std::nullopt;
    const auto* first = reinterpret_cast<const Address*>(slots.data());
    objects.insert(objects.end(), first, first + size / sizeof(Address));
  }
  return objects;
}

}  // namespace gcdump
