// The head of a MethodTable and the reference map before it. The collector reads these itself, which keeps
// them the same in every runtime that we support.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "dumpfmt/clr/memory.hpp"

namespace gcdump {

inline constexpr std::uint32_t kPointerSize = 8;
/// An object's size counts the header before its address, and no object is smaller than kMinObjectSize.
inline constexpr std::uint32_t kObjectHeaderSize = 8, kMinObjectSize = 24;
inline constexpr std::uint64_t kSlotsPerVtableChunk = 8;

struct MethodTableHead {
  std::uint32_t flags = 0;
  std::uint32_t baseSize = 0;

  bool hasComponents() const { return (flags & 0x8000'0000) != 0; }
  std::uint32_t componentSize() const { return hasComponents() ? flags & 0xffff : 0; }
  bool hasReferences() const { return (flags & 0x0100'0000) != 0; }
  bool hasFinalizer() const { return (flags & 0x0010'0000) != 0; }
  bool isValueType() const { return (flags & 0x000c'0000) == 0x0004'0000; }
  bool isArray() const { return (flags & 0x000c'0000) == 0x0008'0000; }
  bool isVector() const { return isArray() && (flags & 0x0002'0000) != 0; }
  bool isString() const { return !isArray() && componentSize() == 2; }
  bool isGeneric() const { return !hasComponents() && (flags & 0x30) != 0; }
};

/// The MethodTable that an instantiation shares its code with, which may be itself.
Address canonicalMethodTable(const Memory& memory, Address methodTable);
/// The EEClass, or null unless it and its MethodTable point at each other. A cheap test of any address.
Address classOf(const Memory& memory, Address methodTable);

/// The offsets of a type's reference slots, ascending, counted as Field::offset is. For an array, those of
/// one element. Nothing if the map is damaged.
std::optional<std::vector<std::uint32_t>> readSlotOffsets(const Memory& memory, Address methodTable);

}  // namespace gcdump
