#include "dumpfmt/base/checksum.hpp"
#include "dumpfmt/base/parallel.hpp"
#include "dumpfmt/format/sections.hpp"

namespace gcdump {
namespace {

constexpr std::size_t kFileHeaderSize = 12;
constexpr std::size_t kFileTrailerSize = 24;
constexpr std::size_t kBytesPerCheckTask = 4 << 20;
constexpr std::uint64_t kMaxSectionBytes = std::uint64_t{1} << 40;

}  // namespace

SectionReader::SectionReader(std::shared_ptr<const MappedFile> file, std::uint64_t seed)
    : file_(std::move(file)) {
  const Bytes bytes = file_->bytes();
  if (!asText(bytes).starts_with(kDumpMagic)) throw Error(file_->path() + " is not a gcdump .dump file");
  if (bytes.size() < kFileHeaderSize + kFileTrailerSize || !asText(bytes).ends_with(kDumpMagic)) {
    throw Error(file_->path() + " is cut short: it has no end mark after " + std::to_string(bytes.size()) +
                " bytes. Copy it again, in binary mode");
  }
  Cursor cursor(bytes, file_->path());
  const auto version = cursor.seek(kDumpMagic.size()).read<std::uint32_t>();
  if (version == 0 || version > kFormatVersion) {
    throw Error(file_->path() + " has format version " + std::to_string(version) +
                ", and this gcdump reads up to version " + std::to_string(kFormatVersion) +
                ". Upgrade gcdump, unless the file is damaged");
  }
  const std::uint64_t directoryEnd = bytes.size() - kFileTrailerSize;
  const auto directoryStart = cursor.seek(directoryEnd).read<std::uint64_t>();
  checksum_ = cursor.read<std::uint64_t>();
  if (directoryStart > directoryEnd) failDamaged("its directory lies outside it");
  const Bytes directory = bytes.subspan(directoryStart, directoryEnd - directoryStart);
  if (checksum(directory, seed) != checksum_) failDamaged("its directory has a wrong checksum");
  readDirectory(directory, directoryStart, version);
}

void SectionReader::readDirectory(Bytes directory, std::uint64_t blocksEnd, std::uint32_t version) {
  const std::string subject = file_->path() + " is damaged: its directory";
  Cursor cursor(directory, subject);
  while (cursor.remaining() > 0) {
    const std::string name(asText(cursor.take(cursor.read<std::uint8_t>())));
    SectionEntry section;
    section.width = cursor.read<std::uint8_t>();
    section.encoding = cursor.read<Encoding>();
    section.count = cursor.read<std::uint64_t>();
    if (section.width == 0 || section.count == 0 || section.count > kMaxSectionBytes / section.width) {
      cursor.fail("gives section " + name + " an absurd size");
    }
    std::uint64_t position = kFileHeaderSize;
    for (std::uint64_t done = 0; done < section.count * section.width; done += kBlockSize) {
      // In version 1, a section's blocks follow each other, and only the first has an offset.
      const auto start = version > 1 || done == 0 ? cursor.read<std::uint64_t>() : position;
      const auto size = cursor.read<std::uint32_t>();
      if (start < position || start > blocksEnd || size > blocksEnd - start)
        cursor.fail("misplaces section " + name);
      position = start;
      section.blocks.push_back({position, size, cursor.read<std::uint64_t>()});
      position += size;
    }
    sections_[name] = std::move(section);
  }
}

std::uint64_t SectionReader::count(const std::string& name) const {
  const auto found = sections_.find(name);
  return found == sections_.end() ? 0 : found->second.count;
}

Bytes SectionReader::checkedBlock(const std::string& name, const SectionEntry::Block& block) const {
  const Bytes stored = file_->bytes().subspan(block.offset, block.size);
  if (!areBlocksSound_ && checksum(stored) != block.checksum) {
    failDamaged("section " + name + " has a wrong checksum at offset " + std::to_string(block.offset));
  }
  return stored;
}

void SectionReader::checkAllBlocks() {
  std::vector<std::pair<const std::string*, const SectionEntry::Block*>> blocks;
  for (const auto& [name, section] : sections_) {
    for (const auto& block : section.blocks) blocks.emplace_back(&name, &block);
  }
  const std::size_t tasks = file_->bytes().size() / kBytesPerCheckTask + 1;
  parallelFor(tasks, [&](std::size_t task) {
    for (std::size_t index = blocks.size() * task / tasks; index < blocks.size() * (task + 1) / tasks;
         ++index) {
      checkedBlock(*blocks[index].first, *blocks[index].second);
    }
  });
  areBlocksSound_ = true;
}

Buffer SectionReader::read(const std::string& name, const ArrayShape& shape) const {
  const auto found = sections_.find(name);
  if (found == sections_.end()) return {};
  const SectionEntry& section = found->second;
  const bool isPlain = section.encoding == Encoding::Plain;
  if (section.width != shape.width || (!isPlain && section.encoding != shape.encoding)) {
    failDamaged("section " + name + " has a wrong width or encoding");
  }
  const std::uint64_t size = section.count * section.width;
  const std::uint64_t start = section.blocks.front().offset;
  const Bytes stored =
      file_->bytes().subspan(start, section.blocks.back().offset + section.blocks.back().size - start);

  if (isPlain) {
    if (stored.size() != size || start % section.width != 0) failDamaged("section " + name + " is misplaced");
    if (!areBlocksSound_) {
      parallelFor(section.blocks.size(),
                  [&](std::size_t block) { checkedBlock(name, section.blocks[block]); });
    }
    return {stored, file_};
  }

  Buffer buffer;
  buffer.growTo(size);
  parallelFor(section.blocks.size(), [&](std::size_t block) {
    const std::span plain(buffer.data() + block * kBlockSize,
                          std::min(kBlockSize, size - block * kBlockSize));
    if (!decodeBlock(checkedBlock(name, section.blocks[block]), plain, block, shape)) {
      failDamaged("section " + name + " does not decompress at offset " +
                  std::to_string(section.blocks[block].offset));
    }
  });
  if (size > kBlockSize) file_->release(stored);
  return buffer;
}

void SectionReader::failDamaged(const std::string& problem) const {
  throw Error(file_->path() + " is damaged: " + problem);
}

}  // namespace gcdump
