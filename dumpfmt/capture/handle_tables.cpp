#include "dumpfmt/capture/handle_tables.hpp"

#include <algorithm>

#include "dumpfmt/clr/link_guard.hpp"
#include "dumpfmt/clr/method_table.hpp"

namespace gcdump {
namespace {

/// A table is a list of segments. A segment has a page of bookkeeping, then blocks of handles of one type
/// each.
constexpr std::size_t kBlocksPerSegment = 120, kHandlesPerBlock = 64;
constexpr std::uint64_t kTypesOfBlocks = 1560, kValueBlocksOfBlocks = 1680, kFirstHandleBlock = 4096;
constexpr std::uint64_t kHandleSegmentSize = 64 << 10;  ///< And alignment.
constexpr std::size_t kMaxHandleTables = 4096;

/// What depends on the number of handle types, which rose with the collector of .NET 10.
struct HandleTableLayout {
  std::uint64_t firstSegment;
  std::uint64_t nextSegment;    ///< A pointer back to the table follows it.
  std::uint8_t valueBlockType;  ///< Marks a block that holds the values of dependent handles, and the like.

  bool fits(const Memory& memory, Address table, Address segment) const {
    return table != Address{} && raw(segment) % kHandleSegmentSize == 0 &&
           memory.pointer(segment + nextSegment + kPointerSize) == table;
  }
};
constexpr std::array<HandleTableLayout, 2> kHandleTableLayouts = {{{48, 1992, 11}, {56, 1998, 12}}};

void addHandlesOf(const Memory& memory, Address segment, const HandleTableLayout& layout,
                  std::vector<HandleRoot>& handles) {
  using ByBlock = std::array<std::uint8_t, kBlocksPerSegment>;
  const auto types = memory.read<ByBlock>(segment + kTypesOfBlocks);
  const auto valueBlocks = memory.read<ByBlock>(segment + kValueBlocksOfBlocks);
  const auto slotAt = [&](std::size_t block, std::size_t index) {
    return segment + kFirstHandleBlock + (block * kHandlesPerBlock + index) * kPointerSize;
  };
  for (std::size_t block = 0; block < kBlocksPerSegment; ++block) {
    if (types[block] >= layout.valueBlockType) continue;  // Unused blocks too.
    const RootKind kind = rootKindOfHandle(types[block]);
    const auto objects = memory.read<std::array<Address, kHandlesPerBlock>>(slotAt(block, 0));
    for (std::size_t index = 0; index < kHandlesPerBlock; ++index) {
      if (objects[index] == Address{}) continue;
      handles.push_back({kind, slotAt(block, index), objects[index]});
      if (kind == RootKind::DependentHandle)
        handles.back().dependent = memory.pointer(slotAt(valueBlocks[block], index));
    }
  }
}

}  // namespace

std::vector<HandleRoot> readHandles(const Memory& memory, const CollectorVariables& collector) {
  // The map starts with its buckets, and the first bucket with its array of tables.
  const Address tables = memory.pointer(memory.pointer(memory.pointer(collector.handleTableMap)));
  const auto isTable = [&](Address table, const HandleTableLayout& layout) {
    return layout.fits(memory, table, memory.pointer(table + layout.firstSegment));
  };
  const auto* layout = std::ranges::find_if(kHandleTableLayouts, [&](const HandleTableLayout& each) {
    return isTable(memory.pointer(tables), each);
  });
  if (layout == kHandleTableLayouts.end()) throw Error("its handle table cannot be read, so it is damaged");

  // Server GC has a table for each processor, however many heaps it uses. No variable has their number.
  std::vector<HandleRoot> handles;
  LinkGuard guard;
  for (const Address table :
       memory.array<Address>(tables, collector.isServer(memory) ? kMaxHandleTables : 1)) {
    if (!isTable(table, *layout)) break;
    for (Address segment = memory.pointer(table + layout->firstSegment); guard.enters(segment);
         segment = memory.pointer(segment + layout->nextSegment)) {
      if (!layout->fits(memory, table, segment))
        throw Error("a part of its handle table is missing or damaged");
      addHandlesOf(memory, segment, *layout, handles);
    }
  }
  return handles;
}

}  // namespace gcdump
