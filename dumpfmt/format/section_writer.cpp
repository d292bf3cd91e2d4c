#include <array>

#include "dumpfmt/base/checksum.hpp"
#include "dumpfmt/base/parallel.hpp"
#include "dumpfmt/format/sections.hpp"

namespace gcdump {
namespace {

/// Bounds the memory that compressed blocks take before they are written.
constexpr std::size_t kBlocksPerBatch = 32;

template <class T>
void appendValue(std::string& bytes, T value) {
  bytes.append(reinterpret_cast<const char*>(&value), sizeof value);
}

}  // namespace

SectionWriter::SectionWriter(int descriptor, Storage storage, std::uint64_t seed)
    : descriptor_(descriptor), storage_(storage), seed_(seed) {
  std::string header(kDumpMagic);
  appendValue(header, kFormatVersion);
  emit(asBytes(header));
}

void SectionWriter::emit(Bytes bytes) {
  writeAll(descriptor_, bytes);
  position_ += bytes.size();
}

void SectionWriter::add(const std::string& name, Bytes data, const ArrayShape& shape) {
  if (data.empty()) return;
  const bool isPlain = storage_ == Storage::Mappable;
  SectionEntry section{shape.width, isPlain ? Encoding::Plain : shape.encoding, data.size() / shape.width};
  if (isPlain) {
    static constexpr std::array<std::byte, 8> kPadding{};
    emit(Bytes(kPadding).first(-position_ % kPadding.size()));
  }

  const std::size_t blockCount = (data.size() + kBlockSize - 1) / kBlockSize;
  const auto plainBlock = [&](std::size_t block) {
    return data.subspan(block * kBlockSize, std::min(kBlockSize, data.size() - block * kBlockSize));
  };
  for (std::size_t first = 0; first < blockCount; first += kBlocksPerBatch) {
    std::vector<std::string> encoded(std::min(kBlocksPerBatch, blockCount - first));
    if (!isPlain) {
      parallelFor(encoded.size(), [&](std::size_t index) {
        encoded[index] = encodeBlock(plainBlock(first + index), first + index, shape);
      });
    }
    for (std::size_t index = 0; index < encoded.size(); ++index) {
      const Bytes stored = isPlain ? plainBlock(first + index) : asBytes(encoded[index]);
      section.blocks.push_back({position_, static_cast<std::uint32_t>(stored.size()), checksum(stored)});
      emit(stored);
    }
  }
  sections_.emplace_back(name, std::move(section));
}

void SectionWriter::finish() {
  std::string directory;
  for (const auto& [name, section] : sections_) {
    appendValue(directory, static_cast<std::uint8_t>(name.size()));
    directory += name;
    appendValue(directory, section.width);
    appendValue(directory, section.encoding);
    appendValue(directory, section.count);
    appendValue(directory, section.blocks.front().offset);
    for (const auto& block : section.blocks) {
      appendValue(directory, block.size);
      appendValue(directory, block.checksum);
    }
  }
  const std::uint64_t directoryChecksum = checksum(asBytes(directory), seed_);
  appendValue(directory, position_);
  appendValue(directory, directoryChecksum);
  directory += kDumpMagic;
  emit(asBytes(directory));
}

}  // namespace gcdump
