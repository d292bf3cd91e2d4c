#include "dumpfmt/import/dac/collector_variables.hpp"

#include <algorithm>
#include <set>

namespace gcdump {

std::optional<CollectorVariables> CollectorVariables::find(const DacTarget& target) {
  // They lie in the runtime's zero-initialised data, which ends within this distance of its base.
  constexpr std::uint64_t kMaxImageSize = 32 << 20;
  constexpr std::uint64_t kGenerations = 5;
  constexpr std::uint64_t kMaxGenerationSize = 4096;
  constexpr std::uint64_t kOldest = 2;
  for (const ElfSegment& segment : target.core.segments) {
    if (!segment.isWritable || segment.address - target.runtimeBase > kMaxImageSize) continue;
    const Bytes data = segment.bytes.first(std::min<std::size_t>(segment.bytes.size(), kMaxImageSize));
    for (Cursor cursor(data, "the runtime's data"); cursor.remaining() >= sizeof(std::uint64_t);) {
      const Address start = segment.address + cursor.offset() - offsetof(CollectorVariables, generationCount);
      if (cursor.read<std::uint64_t>() != kGenerations) continue;
      const auto variables = target.memory.read<CollectorVariables>(start);
      if (variables.generationSize == 0 || variables.generationSize > kMaxGenerationSize) continue;
      if (target.memory.read<std::uint32_t>(variables.oldestGeneration) == kOldest) return variables;
    }
  }
  return std::nullopt;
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

bool CollectorVariables::collectsInBackground(const Memory& memory, Address serverHeap) const {
  // Only background collections need a mark array.
  constexpr std::uint64_t kMarkArrayMember = 12;
  const auto offset =
      memory.read<std::uint32_t>(serverHeapOffsets + kMarkArrayMember * sizeof(std::uint32_t));
  return memory.pointer(serverHeap == Address{} ? markArray : serverHeap + offset) != Address{};
}

}  // namespace gcdump
