#include "dumpfmt/import/dac/collector_variables.hpp"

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

bool CollectorVariables::collectsInBackground(const Memory& memory, Address serverHeap) const {
  // Only background collections need a mark array.
  constexpr std::uint64_t kMarkArrayMember = 12;
  const auto offset =
      memory.read<std::uint32_t>(serverHeapOffsets + kMarkArrayMember * sizeof(std::uint32_t));
  return memory.pointer(serverHeap == Address{} ? markArray : serverHeap + offset) != Address{};
}

}  // namespace gcdump
