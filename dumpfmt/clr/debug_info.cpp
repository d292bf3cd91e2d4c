#include "dumpfmt/clr/debug_info.hpp"

#include <bit>

namespace gcdump {
namespace {

constexpr std::uint8_t kHasPatchpoints = 1, kHasRichInfo = 2;
constexpr std::uint64_t kPatchpointHeaderSize = 32, kPatchpointLocalCount = 8;
constexpr std::uint32_t kHasInstrumentedBounds = 0xffff'ffff;
constexpr int kFatHeaderSizes = 6;
/// Offsets are stored three too high, after the marks for an epilog, a prolog and no mapping.
constexpr std::uint32_t kIlBias = 3;
constexpr std::uint32_t kDebugInfoSection = 105;

/// Reads from the low bit of each byte up.
class BitReader {
 public:
  explicit BitReader(Bytes bytes) : cursor_(bytes, "debug info") {}

  std::uint32_t bits(std::uint32_t count) {
    if (count > 32) cursor_.fail("has too wide a field");
    for (; heldCount_ < count; heldCount_ += 8)
      held_ |= std::uint64_t{cursor_.read<std::uint8_t>()} << heldCount_;
    const std::uint64_t value = held_ & ((std::uint64_t{1} << count) - 1);
    held_ >>= count;
    heldCount_ -= count;
    return value;
  }

  /// Three bits to a nibble, the highest first; the fourth bit says that more follow.
  std::uint32_t number() {
    std::uint32_t value = 0;
    for (bool hasMore = true; hasMore; hasMore = bits(1) != 0) value = value << 3 | bits(3);
    return value;
  }

  void skipToByte() { bits(heldCount_); }

 private:
  Cursor cursor_;
  std::uint64_t held_ = 0;
  std::uint32_t heldCount_ = 0;
};

Address skipExtras(const Memory& memory, Address address, DebugInfoFormat format) {
  const auto flags = memory.read<std::uint8_t>(address);
  address = address + 1;
  if ((flags & kHasPatchpoints) != 0) {
    // .NET 10 has put a pointer before the count.
    if (format == DebugInfoFormat::Net10) address = address + sizeof(Address);
    const std::uint64_t locals = memory.read<std::uint32_t>(address + kPatchpointLocalCount);
    address = address + kPatchpointHeaderSize + locals * sizeof(std::uint32_t);
  }
  if ((flags & kHasRichInfo) != 0)
    address = address + sizeof(std::uint32_t) + memory.read<std::uint32_t>(address);
  return address;
}

/// The header lists the sizes of the parts that follow it. The first part is the map.
std::uint32_t readBoundsSize(BitReader& reader, DebugInfoFormat format) {
  const bool isOld = format != DebugInfoFormat::Net11;
  std::uint32_t size = reader.number();
  int otherSizes = 1;
  if (size == (isOld ? kHasInstrumentedBounds : 0)) {
    size = reader.number();
    otherSizes = isOld ? 2 : kFatHeaderSizes - 1;
  }
  for (; otherSizes > 0; --otherSizes) reader.number();
  reader.skipToByte();
  return size;
}

/// Each entry is three numbers: a step in the native code, the IL offset, and flags.
std::optional<std::uint32_t> searchNet8Bounds(BitReader& reader, std::uint64_t nativeOffset) {
  std::optional<std::uint32_t> found;
  std::uint64_t offset = 0;
  for (std::uint32_t count = reader.number(); count > 0; --count) {
    offset += reader.number();
    if (offset > nativeOffset) break;
    if (const std::uint32_t biased = reader.number(); biased >= kIlBias) found = biased - kIlBias;
    reader.number();
  }
  return found;
}

std::optional<std::uint32_t> searchBounds(BitReader& reader, std::uint32_t flagBits,
                                          std::uint64_t nativeOffset) {
  std::uint32_t count = reader.number();
  const std::uint32_t stepBits = reader.number() + 1;
  const std::uint32_t ilBits = reader.number() + 1;
  reader.skipToByte();
  std::optional<std::uint32_t> found;
  for (std::uint64_t offset = 0; count > 0; --count) {
    reader.bits(flagBits);
    offset += reader.bits(stepBits);
    if (offset > nativeOffset) break;
    const std::uint32_t biased = reader.bits(ilBits);
    if (biased >= kIlBias) found = biased - kIlBias;
  }
  return found;
}

/// ReadyToRun's unsigned integer. The trailing ones of its first byte count the bytes that follow.
std::uint32_t readNativeNumber(const Memory& memory, Address& address) {
  const auto word = memory.read<std::uint64_t>(address);
  const int size = std::min(std::countr_one(word), 4) + 1;
  address = address + size;
  return size == 5 ? word >> 8 : (word & ((std::uint64_t{1} << size * 8) - 1)) >> size;
}

/// A sparse array has a table of blocks, and for each block's 16 items a binary tree.
Address findInSparseArray(const Memory& memory, Address array, std::uint32_t index) {
  constexpr std::uint32_t kBlock = 16;
  constexpr std::uint32_t kHasLow = 1;
  constexpr std::uint32_t kHasHigh = 2;
  const std::uint32_t header = readNativeNumber(memory, array);
  if (index >= header >> 2) return {};
  const std::uint64_t entrySize = std::uint64_t{1} << std::min(header & 3, 2U);
  const auto entry = memory.read<std::uint32_t>(array + index / kBlock * entrySize);
  Address node = array + (entry & ((std::uint64_t{1} << entrySize * 8) - 1));
  for (std::uint32_t bit = kBlock / 2; bit > 0; bit /= 2) {
    Address next = node;
    const std::uint32_t links = readNativeNumber(memory, next);
    const bool isHigh = (index & bit) != 0;
    if ((links & (isHigh ? kHasHigh : kHasLow)) == 0) return links == index % kBlock << 2 ? next : Address{};
    node = isHigh ? node + (links >> 2) : next;
  }
  return node;
}

}  // namespace

std::optional<std::uint32_t> findIlOffset(const Memory& memory, const DebugInfo& info,
                                          std::uint64_t nativeOffset) {
  if (info.address == Address{}) return std::nullopt;
  const bool hasExtras = info.isJitted && info.format != DebugInfoFormat::Net11;
  BitReader reader(memory.from(hasExtras ? skipExtras(memory, info.address, info.format) : info.address));
  try {
    if (readBoundsSize(reader, info.format) == 0) return std::nullopt;
    if (info.format == DebugInfoFormat::Net8) return searchNet8Bounds(reader, nativeOffset);
    return searchBounds(reader, info.format == DebugInfoFormat::Net10 ? 2 : 3, nativeOffset);
  } catch (const Error&) {
    return std::nullopt;
  }
}

Address findReadyToRunDebugInfo(const Memory& memory, Address image, Address header, std::uint32_t function) {
  struct Section {
    std::uint32_t kind, rva, size;
  };
  for (const Section& section : memory.array<Section>(header + 16, memory.read<std::uint16_t>(header + 12))) {
    if (section.kind != kDebugInfoSection) continue;
    const Address item = findInSparseArray(memory, image + section.rva, function);
    if (item == Address{}) break;
    // Methods with equal maps share the first one's.
    Address own = item;
    const std::uint32_t distanceBack = readNativeNumber(memory, own);
    return distanceBack != 0 ? item - distanceBack : own;
  }
  return {};
}

}  // namespace gcdump
