#include "dumpfmt/import/dac/handle_tables.hpp"

#include <set>

namespace gcdump {
namespace {

/// The record in which the collector lists its variables for the DAC. New members come at its end only.
struct CollectorVariables {
  std::uint64_t version;
  std::uint64_t generationSize;
  std::uint64_t generationCount;
  std::array<Address, 19> before;
  Address heapCount;
  std::array<Address, 6> between;
  Address handleTableMap;
};

/// Every handle table starts with the same flags for each type of handle.
using HandleTypeFlags = std::array<std::uint32_t, 12>;

/// The record lies in the runtime's zero-initialised data, which ends within this distance of its base.
constexpr std::uint64_t kMaxImageSize = 32 << 20;
constexpr std::size_t kMaxProcessors = 1024;

std::uint32_t countTables(const Memory& memory, Address map) {
  // The map starts with its buckets, and the first bucket with its array of tables.
  const Address tables = memory.pointer(memory.pointer(memory.pointer(map)));
  const auto flags = memory.read<HandleTypeFlags>(memory.pointer(tables));
  std::set<Address> seen;
  while (flags != HandleTypeFlags{} && seen.size() < kMaxProcessors) {
    const Address table = memory.pointer(tables + seen.size() * sizeof(Address));
    if (memory.read<HandleTypeFlags>(table) != flags || !seen.insert(table).second) break;
  }
  return static_cast<std::uint32_t>(seen.size());
}

}  // namespace

HandleTables findHandleTables(const DacTarget& target, std::uint32_t heapCount) {
  constexpr std::uint64_t kGenerations = 5;
  const Memory& memory = target.memory;
  for (const ElfSegment& segment : target.core.segments) {
    if (!segment.isWritable || segment.address - target.runtimeBase > kMaxImageSize) continue;
    const Bytes data = segment.bytes.first(std::min<std::size_t>(segment.bytes.size(), kMaxImageSize));
    for (Cursor cursor(data, "the runtime's data"); cursor.remaining() >= sizeof(std::uint64_t);) {
      const Address start = segment.address + cursor.offset() - offsetof(CollectorVariables, generationCount);
      if (cursor.read<std::uint64_t>() != kGenerations) continue;
      const auto variables = memory.read<CollectorVariables>(start);
      if (memory.read<std::uint32_t>(variables.heapCount) != heapCount) continue;
      const std::uint32_t count = countTables(memory, variables.handleTableMap);
      if (count >= heapCount) return {count, variables.heapCount};
    }
  }
  return {};
}

}  // namespace gcdump
