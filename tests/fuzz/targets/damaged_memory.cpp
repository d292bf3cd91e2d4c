#include "tests/fuzz/targets/targets.hpp"

namespace gcdump {
namespace {

constexpr std::size_t kFuzzedHeapSize = 2048;

/// The parts of a process that an input replaces, in order.
std::vector<std::span<std::byte>> partsOf(FakeProcess& process) {
  std::vector<std::span<std::byte>> parts = {process.typeData, process.heap};
  const auto add = [&](Address& address) { parts.push_back(std::as_writable_bytes(std::span(&address, 1))); };
  HeapLayout& layout = process.layout;
  for (Region& region : layout.regions) add(region.start), add(region.end);
  for (AllocationContext& context : layout.allocationContexts) add(context.pointer), add(context.limit);
  for (HandleRoot& handle : layout.handles) add(handle.object), add(handle.dependent);
  add(layout.stackRoots.front().object);
  add(layout.registeredForFinalization.front());
  add(layout.freeMethodTable);
  add(layout.cardTable);
  return parts;
}

}  // namespace

void populate(FakeProcess& process) {
  using metadata::ElementType;
  const Address order = process.defineClass(
      "Shop", "Order",
      {{"_next"}, {"_disposed", ElementType::Boolean}, {"_lines"}, {.name = "Last", .isStatic = true}});
  const Address lines =
      process.defineArray(process.defineStruct("Line", {{"count", ElementType::I8}, {"item"}}));
  Address last{};
  for (std::uint32_t index = 0; index < 8; ++index) {
    if (index == 3) process.allocate(process.layout.freeMethodTable, 16);
    if (index == 5) process.startRegion(Generation::Gen0, 64);
    if (index == 6) process.leaveHole(32);
    const Address array = process.allocate(lines, 2);
    process.set(array, 2, process.allocateString(u"item"));
    const Address next = process.allocate(order);
    process.set(next, 0, std::exchange(last, next));
    process.set(next, 1, Address{index % 2});
    process.set(next, 2, array);
  }
  process.write(process.staticBase(order), last);
  const Address value = process.allocate(process.objectType);
  process.layout.handles = {{RootKind::DependentHandle, Address{8}, last, value},
                            {RootKind::PinnedHandle, Address{16}, value}};
  process.layout.stackRoots = {{.object = last + 8, .thread = FakeProcess::kThread, .isInterior = true}};
  process.layout.registeredForFinalization = {last};
  process.layout.cardTable = FakeProcess::kHeap + 32 - (raw(FakeProcess::kHeap) >> 11);
}

void fuzzHeap(Bytes input) {
  FakeProcess process(kFuzzedHeapSize);
  populate(process);
  Cursor cursor(input, "input");
  for (const std::span<std::byte> part : partsOf(process))
    std::ranges::copy(cursor.take(part.size()), part.begin());
  requireConsistent(process.capture({.keepValues = true}));
}

std::vector<std::string> heapSeeds() {
  FakeProcess process(kFuzzedHeapSize);
  populate(process);
  std::string seed;
  for (const Bytes part : partsOf(process)) seed += asText(part);
  return {seed};
}

}  // namespace gcdump
