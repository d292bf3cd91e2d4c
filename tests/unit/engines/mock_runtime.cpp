#include "tests/unit/engines/mock_runtime.hpp"

namespace gcdump::engines {

MockType::MockType(std::vector<std::int64_t> mapFromTheTop, Type type)
    : words_(mapFromTheTop.rbegin(), mapFromTheTop.rend()) {
  words_.push_back(std::bit_cast<std::int64_t>(type));
}

MockType MockType::withFields(std::size_t references, std::uint32_t flags) {
  const auto size = static_cast<std::uint32_t>(kMinObjectSize + references * kWord);
  if (references == 0) return {{}, {flags, size}};
  return {{1, kWord, -static_cast<std::int64_t>(kMinObjectSize)}, {flags | Type::kHasReferences, size}};
}

MockType MockType::arrayOfBytes() {
  return {{}, {Type::kHasElements | 1, kMinObjectSize}};
}

MockType MockType::arrayOfReferences() {
  return {{1, 2 * kWord, -static_cast<std::int64_t>(kMinObjectSize)},
          {Type::kHasElements | Type::kHasReferences | kWord, kMinObjectSize}};
}

MockType MockType::arrayOfStructs() {
  const auto run = [](std::int64_t references, std::int64_t skippedBytes) {
    return references | skippedBytes << 32;
  };
  return {{-2, 3 * kWord, run(2, kWord), run(1, kWord)},
          {Type::kHasElements | Type::kHasReferences | 5 * kWord, kMinObjectSize}};
}

void MockRuntime::store(Ref* slot, Ref value) const {
  storeShared(*slot, value);
  const auto entry = [](std::uint8_t* table, const void* address, unsigned shift) -> std::uint8_t& {
    return *reinterpret_cast<std::uint8_t*>(addressOf(table) + (addressOf(address) >> shift));
  };
  if (barrier.writeWatchTable != nullptr) storeShared(entry(barrier.writeWatchTable, slot, 12), 0xFF);
  if (value < barrier.ephemeralLow || value >= barrier.ephemeralHigh) return;
  if (entry(barrier.regionGenerations, value, barrier.regionShift) >=
      entry(barrier.regionGenerations, slot, barrier.regionShift)) {
    return;
  }
  entry(barrier.cardTable, slot, 11) |= 1 << (addressOf(slot) >> 8 & 7);
  entry(barrier.cardBundleTable, slot, 21) = 0xFF;
}

void MockRuntime::scanRoots(gcapi::RootVisitor visit, int, int, gcapi::ScanContext* scan) {
  for (Root& root : roots) visit(reinterpret_cast<Object**>(&root.target), scan, root.flags);
}

void MockRuntime::scanSyncBlocks(gcapi::WeakSlotVisitor visit, std::uintptr_t first, std::uintptr_t second) {
  for (Ref& object : syncBlocks) visit(reinterpret_cast<Object**>(&object), nullptr, first, second);
}

void MockRuntime::reportSurvivors(void* heap, bool) {
  survivors.clear();
  const auto note = [](std::byte* first, std::byte* end, std::ptrdiff_t shift, void* list, bool, bool) {
    static_cast<std::vector<Move>*>(list)->push_back({first, end, shift});
  };
  collector->walkSurvivors(heap, note, &survivors, gcapi::SurvivorWalk::Blocking, -1);
}

void MockRuntime::updateWriteBarrier(gcapi::BarrierParameters* parameters) {
  if (parameters->operation == gcapi::BarrierOperation::Initialize) barrier = *parameters;
  barrier.writeWatchTable = parameters->writeWatchTable;
}

gcapi::MethodTable* MockRuntime::freeMethodTable() {
  return reinterpret_cast<gcapi::MethodTable*>(const_cast<Type*>(freeType_.type()));
}

}  // namespace gcdump::engines
