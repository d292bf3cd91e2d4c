#include "dumpfmt/clr/collector_variables.hpp"

#include <algorithm>
#include <set>

#include "dumpfmt/base/cursor.hpp"

namespace gcdump {
namespace {

bool addPointers(const Memory& memory, Address start, Address end, std::vector<Address>& into) {
  const Bytes bytes = memory.view(start, end - start);
  for (Cursor cursor(bytes, "the finalization queue"); cursor.remaining() >= sizeof(Address);)
    into.push_back(cursor.read<Address>());
  return start != Address{} && bytes.size() == end - start;
}

}  // namespace

bool FinalizationQueue::addRegistered(const Memory& memory, std::vector<Address>& objects) const {
  return std::ranges::is_sorted(ends) && addPointers(memory, ends.front(), ends[kGenerations - 1], objects);
}

bool FinalizationQueue::addReady(const Memory& memory, std::vector<Address>& objects) const {
  return addPointers(memory, ends[kGenerations - 1], ends.back(), objects);
}

std::optional<CollectorVariables> CollectorVariables::find(const Memory& memory, Address start, Bytes data) {
  constexpr std::uint64_t kMaxGenerationSize = 4096;
  constexpr std::uint64_t kOldest = 2;
  for (Cursor cursor(data, "the runtime's data"); cursor.remaining() >= sizeof(std::uint64_t);) {
    const Address record = start + cursor.offset() - offsetof(CollectorVariables, generationCount);
    if (cursor.read<std::uint64_t>() != FinalizationQueue::kGenerations) continue;
    const auto variables = memory.read<CollectorVariables>(record);
    if (variables.generationSize == 0 || variables.generationSize > kMaxGenerationSize) continue;
    if (memory.read<std::uint32_t>(variables.oldestGeneration) == kOldest) return variables;
  }
  return std::nullopt;
}

Address CollectorVariables::pointerOfHeap(const Memory& memory, std::uint32_t heap, Address variable,
                                          std::size_t member) const {
  if (!isServer(memory)) return memory.pointer(variable);
  const auto offset = memory.read<std::uint32_t>(offsetsInServerHeap + member * sizeof(std::uint32_t));
  return memory.pointer(memory.pointer(memory.pointer(heaps) + heap * sizeof(Address)) + offset);
}

std::uint32_t CollectorVariables::countHeaps(const Memory& memory) const {
  return isServer(memory) ? memory.read<std::uint32_t>(heapCount) : 1;
}

bool CollectorVariables::hasDatas(const Memory& memory) const {
  return isServer(memory) && memory.read<std::int32_t>(adaptationMode) == 1;
}

bool CollectorVariables::collectsInBackground(const Memory& memory) const {
  // Only background collections need a mark array.
  constexpr std::size_t kMarkArrayMember = 12;
  return pointerOfHeap(memory, 0, markArray, kMarkArrayMember) != Address{};
}

FinalizationQueue CollectorVariables::finalizationQueueOf(const Memory& memory, std::uint32_t heap) const {
  constexpr std::size_t kQueueMember = 2;
  return memory.read<FinalizationQueue>(pointerOfHeap(memory, heap, finalizationQueue, kQueueMember));
}

std::uint32_t CollectorVariables::countHandleTables(const Memory& memory) const {
  // Every handle table starts with the same flags for each type of handle.
  using TypeFlags = std::array<std::uint32_t, 12>;
  constexpr std::size_t kMaxProcessors = 1024;
  // The map starts with its buckets, and the first bucket with its array of tables.
  const Address tables = memory.pointer(memory.pointer(memory.pointer(handleTableMap)));
  const auto flags = memory.read<TypeFlags>(memory.pointer(tables));
  std::set<Address> seen;
  while (flags != TypeFlags{} && seen.size() < kMaxProcessors) {
    const Address table = memory.pointer(tables + seen.size() * sizeof(Address));
    if (memory.read<TypeFlags>(table) != flags || !seen.insert(table).second) break;
  }
  return static_cast<std::uint32_t>(seen.size());
}

std::uint64_t CollectorVariables::findHardLimit(const Memory& memory, std::uint64_t reservedBytes) const {
  // No list has the limit. But the collector asks for five times as much, rounded up to a page, of which
  // alignment takes a little. Both numbers are among its variables, and no other pair fits.
  constexpr std::uint64_t kFactor = 5;
  constexpr std::uint64_t kPage = 4096;
  constexpr std::uint64_t kMostAlignment = 64 << 20;
  constexpr std::uint64_t kReach = 512 << 10;
  std::vector<std::uint64_t> words(2 * kReach / sizeof(std::uint64_t));
  memory.copy(handleTableMap - kReach, std::as_writable_bytes(std::span(words)));
  std::ranges::sort(words);
  for (auto asked = std::ranges::lower_bound(words, std::max(reservedBytes, kPage));
       asked != words.end() && *asked - reservedBytes < kMostAlignment; ++asked) {
    const auto limit = std::ranges::upper_bound(words, (*asked - kPage) / kFactor);
    if (*asked % kPage == 0 && *limit <= *asked / kFactor) return *limit;
  }
  return 0;
}

}  // namespace gcdump
