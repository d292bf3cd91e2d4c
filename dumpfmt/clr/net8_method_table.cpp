#include "dumpfmt/clr/net8_method_table.hpp"

#include <algorithm>
#include <bit>

#include "dumpfmt/clr/method_table.hpp"

namespace gcdump {
namespace {

/// There are five optional slots, with a flag for each. The module's is the last.
constexpr std::uint16_t kAllOptionalSlots = 0x1f, kHasModuleSlot = 0x10;
/// The first two that a type has lie at the end of its fixed part, and the others after its vtable.
constexpr std::uint64_t kFixedPartSize = 64, kSlotsInFixedPart = 2;
constexpr std::uint32_t kHasNumberedStatics = 2, kHasGenericStatics = 4;
constexpr std::uint16_t kRowIsElsewhere = 0xffff;

}  // namespace

Address Net8MethodTable::slotAfter(std::uint16_t slots) const {
  const std::uint64_t before = std::popcount(static_cast<unsigned>(head_.slotFlags & slots));
  const std::uint64_t vtableChunks = (head_.virtualCount + kSlotsPerVtableChunk - 1) / kSlotsPerVtableChunk;
  const std::uint64_t skipped = before < kSlotsInFixedPart ? 0 : vtableChunks;
  return address_ + kFixedPartSize + (before + skipped - kSlotsInFixedPart) * kPointerSize;
}

Address Net8MethodTable::optionalMembers() const {
  const std::uint64_t vtableChunks = (head_.virtualCount + kSlotsPerVtableChunk - 1) / kSlotsPerVtableChunk;
  return std::max(slotAfter(kAllOptionalSlots), address_ + kFixedPartSize + vtableChunks * kPointerSize);
}

Address Net8MethodTable::definingModule() const {
  const Net8MethodTable canonical(memory_, canonicalMethodTable(memory_, address_));
  if ((canonical.head_.slotFlags & kHasModuleSlot) == 0) return canonical.loaderModule();
  return memory_.pointer(canonical.slotAfter(kHasModuleSlot - 1));
}

std::uint32_t Net8MethodTable::typeDefRow() const {
  if (head_.row != kRowIsElsewhere) return head_.row;
  // It follows two words about generic statics and one about interfaces.
  const std::uint64_t before = (statics() == Statics::Generic ? 2 : 0) + (head_.interfaceCount != 0 ? 1 : 0);
  return memory_.read<std::uint32_t>(optionalMembers() + before * kPointerSize);
}

Net8MethodTable::Statics Net8MethodTable::statics() const {
  if (MethodTableHead{head_.flags}.hasComponents()) return Statics::InModule;
  if ((head_.flags & kHasGenericStatics) != 0) return Statics::Generic;
  return (head_.flags & kHasNumberedStatics) != 0 ? Statics::Numbered : Statics::InModule;
}

std::uint64_t Net8MethodTable::genericStaticsNumber() const {
  return memory_.read<std::uint64_t>(optionalMembers() + kPointerSize);
}

}  // namespace gcdump
