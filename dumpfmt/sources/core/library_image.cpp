#include "dumpfmt/sources/core/library_image.hpp"

#include "dumpfmt/sources/image/elf.hpp"

namespace gcdump {
namespace {

std::vector<std::byte> relocate(const ImageSegment& segment, const std::vector<ElfRelocation>& relocations,
                                Address base) {
  std::vector<std::byte> copy(segment.bytes.begin(), segment.bytes.end());
  Cursor original(segment.bytes, "the runtime's library");
  for (const ElfRelocation& relocation : relocations) {
    const std::uint64_t at = relocation.offset - raw(segment.address);
    if (at >= copy.size()) continue;
    const auto inPlace = original.seek(at).read<std::uint64_t>();
    const Address pointer = base + (relocation.target != 0 ? relocation.target : inPlace);
    std::memcpy(&copy[at], &pointer, sizeof(pointer));
  }
  return copy;
}

}  // namespace

LibraryImage::LibraryImage(Bytes file, Address base) {
  const std::vector<ElfRelocation> relocations = readRelativeRelocations(file);
  for (const ImageSegment& segment : readElf(file).segments) {
    const Bytes bytes = segment.isWritable
                            ? relocatedSegments_.emplace_back(relocate(segment, relocations, base))
                            : segment.bytes;
    ranges_.push_back({base + raw(segment.address), bytes});
  }
}

}  // namespace gcdump
