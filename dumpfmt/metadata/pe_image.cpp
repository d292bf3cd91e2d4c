#include "dumpfmt/metadata/pe_image.hpp"

#include <algorithm>

#include "dumpfmt/base/ids.hpp"

namespace gcdump::metadata {
namespace {

constexpr std::size_t kHeadersSize = 4096;
constexpr std::size_t kPeHeaderPointer = 0x3c;
constexpr std::uint16_t kPe32PlusMagic = 0x20b;
constexpr std::size_t kRelocationDirectory = 5, kDebugDirectory = 6, kCliDirectory = 14;
constexpr std::size_t kSectionHeaderSize = 40;
constexpr std::uint32_t kCliHeaderSize = 72;

struct DebugRecord {
  std::uint32_t characteristics, stamp, version, kind, size, rva, fileOffset;
};

}  // namespace

PeHeaders::PeHeaders(Bytes start) {
  Cursor cursor(start, "a PE image");
  if (asText(cursor.take(2)) != "MZ") cursor.fail("has no signature");
  const std::size_t header = cursor.seek(kPeHeaderPointer).read<std::uint32_t>();
  const std::size_t sectionCount = cursor.seek(header + 6).read<std::uint16_t>();
  timeStamp = cursor.read<std::uint32_t>();
  const std::size_t optionalSize = cursor.seek(header + 20).read<std::uint16_t>();
  const std::size_t optional = header + 24;
  const bool isWide = cursor.seek(optional).read<std::uint16_t>() == kPe32PlusMagic;
  preferredBase = isWide ? cursor.seek(optional + 24).read<std::uint64_t>()
                         : cursor.seek(optional + 28).read<std::uint32_t>();
  imageSize = cursor.seek(optional + 56).read<std::uint32_t>();
  headersSize = cursor.read<std::uint32_t>();
  const std::size_t directories = optional + (isWide ? 112 : 96);
  relocations = cursor.seek(directories + kRelocationDirectory * sizeof(Directory)).read<Directory>();
  debug = cursor.seek(directories + kDebugDirectory * sizeof(Directory)).read<Directory>();
  cliHeader = cursor.seek(directories + kCliDirectory * sizeof(Directory)).read<Directory>();
  for (std::size_t index = 0; index < sectionCount; ++index) {
    sections.push_back(cursor.seek(optional + optionalSize + index * kSectionHeaderSize).read<Section>());
  }
}

PeImage::PeImage(Reader reader) : reader_(std::move(reader)), headers_(reader_(0, kHeadersSize)) {
  // A mapped image begins with a page of its file, so it could pass for a flat one, but not the reverse.
  if (findMetadata(headers_.cliHeader)) return;
  isMapped_ = false;
  if (!findMetadata(headers_.cliHeader)) throw Error("a PE image has no metadata");
}

bool PeImage::findMetadata(Directory cliHeader) {
  Cursor cursor(at(cliHeader.rva, kCliHeaderSize), "a CLI header");
  if (cursor.remaining() < kCliHeaderSize || cursor.read<std::uint32_t>() != kCliHeaderSize) return false;
  metadata_ = cursor.seek(8).read<Directory>();
  return asText(at(metadata_.rva, 4)) == "BSJB";
}

Bytes PeImage::at(std::uint32_t rva, std::uint32_t size) const {
  for (const Section& section : headers_.sections) {
    const std::uint32_t into = rva - section.rva;
    if (rva < section.rva || into >= section.fileSize) continue;
    const std::uint64_t offset = isMapped_ ? rva : std::uint64_t{section.fileOffset} + into;
    return reader_(offset, std::min(size, section.fileSize - into));
  }
  return {};
}

Bytes PeImage::debugData(DebugEntry kind) const {
  Cursor cursor(at(headers_.debug.rva, headers_.debug.size), "a debug directory");
  while (cursor.remaining() >= sizeof(DebugRecord)) {
    const auto record = cursor.read<DebugRecord>();
    if (record.kind == raw(kind)) return at(record.rva, record.size);
  }
  return {};
}

}  // namespace gcdump::metadata
