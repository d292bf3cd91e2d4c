#include "dumpfmt/capture/native_pointers.hpp"

#include "dumpfmt/native/ownership.hpp"

namespace gcdump {

std::vector<std::uint32_t> plainOffsetsOf(const TypeShape& shape) {
  // A damaged type may claim any size.
  constexpr std::uint32_t kMostBytes = 64 << 10;
  const bool isArray = shape.componentSize != 0;
  if (shape.role == TypeShape::Role::Delegate || shape.componentSize % kPointerSize != 0) return {};
  const std::uint32_t size =
      isArray ? shape.componentSize : shape.baseSize - kObjectHeaderSize - kPointerSize;
  std::vector<std::uint32_t> offsets;
  for (std::uint32_t offset = 0; offset + kPointerSize <= std::min(size, kMostBytes);
       offset += kPointerSize) {
    if (!std::ranges::binary_search(shape.slotOffsets, offset)) offsets.push_back(offset);
  }
  return offsets;
}

void showPlainWords(const TypeShape& shape, Address address, ObjectBytes object, const Memory& memory,
                    native::Ownership& ownership) {
  const auto claim = [&] {
    native::Claim made{.hasFinalizer = shape.type->head.hasFinalizer(), .length = shape.lengthOf(object)};
    for (const FactProbe& probe : shape.probes) {
      if (probe.fact != FieldFact::Disposed || !probe.read(object, memory)) continue;
      made.isDisposed = true;
      // A safe handle that is closed has freed its memory, and keeps the address.
      made.isVoid |= probe.reading == FactProbe::Reading::LowBitSet;
    }
    return made;
  };
  const auto show = [&](Address word) { ownership.objectPointsAt(address, word, claim); };
  if (shape.componentSize == 0) {
    for (const std::uint32_t offset : shape.plainOffsets) show(object.field<Address>(offset));
    return;
  }

  // The runtime keeps thread statics and collectible statics in short arrays of doubles.
  constexpr std::uint32_t kMostStatics = 1024;
  const std::uint32_t length = object.length();
  if (length > kMostStatics && shape.type->name->text.starts_with("System.Double[")) return;
  const std::uint64_t first = shape.baseSize - kObjectHeaderSize - kPointerSize;
  const std::uint64_t end = first + std::uint64_t{length} * shape.componentSize;
  if (shape.slotOffsets.empty()) {
    ownership.memory().visitWords(
        native::Extent{address + kPointerSize + first, address + kPointerSize + end}, show);
    return;
  }
  for (std::uint64_t element = first; element < end; element += shape.componentSize) {
    for (const std::uint32_t offset : shape.plainOffsets) show(object.field<Address>(element + offset));
  }
}

}  // namespace gcdump
