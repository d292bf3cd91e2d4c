#include "dumpfmt/clr/method_table.hpp"

#include <algorithm>
#include <array>

#include "dumpfmt/clr/runtime.hpp"

namespace gcdump {
namespace {

constexpr std::uint64_t kClassOrCanonical = 40, kDictionariesOrElement = 48, kMethodTableOfClass = 16;
constexpr std::uint64_t kCanonicalTags = 3;
constexpr std::size_t kMaxSlots = 1 << 20;
constexpr std::size_t kMaxTypeArguments = 1024;

/// Gathers runs of slots, and notices any that leave the object or element.
class SlotList {
 public:
  explicit SlotList(std::uint64_t limit) : limit_(limit) {}

  bool addRun(std::uint64_t offset, std::uint64_t size) {
    if (offset > limit_ || size > limit_ - offset || size == 0 || (offset | size) % kPointerSize != 0)
      return false;
    if (offsets_.size() + size / kPointerSize > kMaxSlots) return false;
    for (std::uint64_t into = 0; into < size; into += kPointerSize) offsets_.push_back(offset + into);
    return true;
  }

  std::vector<std::uint32_t> take() {
    std::ranges::sort(offsets_);
    return std::move(offsets_);
  }

 private:
  std::uint64_t limit_;
  std::vector<std::uint32_t> offsets_;
};

/// Each series gives its size less the object's, and its offset from the object's address.
bool readSeries(const Memory& memory, Address counter, std::uint64_t count, std::uint32_t baseSize,
                SlotList& slots) {
  for (std::uint64_t index = 1; index <= count; ++index) {
    const auto [size, offset] = memory.read<std::array<std::uint64_t, 2>>(counter - index * 16);
    if (!slots.addRun(offset - kPointerSize, size + baseSize)) return false;
  }
  return true;
}

/// An array of structs has a first offset, then pairs of a number of slots and the bytes to skip after them.
bool readRepeatingSeries(const Memory& memory, Address counter, std::uint64_t count, std::uint32_t baseSize,
                         SlotList& slots) {
  std::uint64_t offset = memory.read<std::uint64_t>(counter - kPointerSize) - (baseSize - kObjectHeaderSize);
  for (std::uint64_t index = 1; index <= count; ++index) {
    const auto [length, skip] =
        memory.read<std::array<std::uint32_t, 2>>(counter - (index + 1) * kPointerSize);
    const std::uint64_t size = std::uint64_t{length} * kPointerSize;
    if (!slots.addRun(offset, size)) return false;
    offset += size + skip;
  }
  return true;
}

}  // namespace

Address canonicalMethodTable(const Memory& memory, Address methodTable) {
  const auto link = memory.read<std::uint64_t>(methodTable + kClassOrCanonical);
  return (link & kCanonicalTags) != 0 ? Address{link & ~kCanonicalTags} : methodTable;
}

Address classOf(const Memory& memory, Address methodTable) {
  if (raw(methodTable) % kPointerSize != 0) return {};
  const Address eeClass = memory.pointer(canonicalMethodTable(memory, methodTable) + kClassOrCanonical);
  const Address owner = memory.pointer(eeClass + kMethodTableOfClass);
  return memory.pointer(owner + kClassOrCanonical) == eeClass ? eeClass : Address{};
}

std::optional<std::vector<std::uint32_t>> readSlotOffsets(const Memory& memory, Address methodTable) {
  const auto head = memory.read<MethodTableHead>(methodTable);
  if (!head.hasReferences()) return std::vector<std::uint32_t>{};
  const Address counter = methodTable - kPointerSize;
  const auto count = memory.read<std::int64_t>(counter);
  if (count == 0 || head.baseSize < kMinObjectSize) return std::nullopt;

  SlotList slots(head.hasComponents() ? head.componentSize()
                                      : head.baseSize - kObjectHeaderSize - kPointerSize);
  bool isSound = false;
  if (!head.hasComponents()) {
    isSound = count > 0 && readSeries(memory, counter, count, head.baseSize, slots);
  } else if (count > 0) {
    isSound = slots.addRun(0, head.componentSize());
  } else {
    isSound = readRepeatingSeries(memory, counter, -static_cast<std::uint64_t>(count), head.baseSize, slots);
  }
  return isSound ? std::optional(slots.take()) : std::nullopt;
}

std::vector<Address> readInstantiation(const Memory& memory, Address methodTable) {
  if (!memory.read<MethodTableHead>(methodTable).isGeneric()) return {};
  // There is a dictionary for each generic type in the chain of bases, and the last starts with our
  // arguments.
  const Address dictionaries = memory.pointer(methodTable + kDictionariesOrElement);
  const auto [dictionaryCount, argumentCount] = memory.read<std::array<std::uint16_t, 2>>(dictionaries - 4);
  std::vector<Address> arguments(std::min<std::size_t>(argumentCount, kMaxTypeArguments));
  const Address dictionary = memory.pointer(dictionaries + (dictionaryCount - 1ULL) * kPointerSize);
  memory.copy(dictionary, std::as_writable_bytes(std::span(arguments)));
  return arguments;
}

Address readElementType(const Memory& memory, Address methodTable) {
  return memory.pointer(methodTable + kDictionariesOrElement);
}

}  // namespace gcdump
