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

std::size_t blocksIn(Bytes data) {
  return (data.size() + kBlockSize - 1) / kBlockSize;
}

Bytes blockOf(Bytes data, std::size_t block) {
  return data.subspan(block * kBlockSize, std::min(kBlockSize, data.size() - block * kBlockSize));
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

void SectionWriter::emitBlock(Bytes stored, SectionEntry& section) {
  section.blocks.push_back({position_, static_cast<std::uint32_t>(stored.size()), checksum(stored)});
  emit(stored);
}

void SectionWriter::addPlain(const std::string& name, Bytes data, std::uint8_t width) {
  static constexpr std::array<std::byte, 8> kPadding{};
  if (data.empty()) return;
  emit(Bytes(kPadding).first(-position_ % kPadding.size()));
  SectionEntry section{width, Encoding::Plain, data.size() / width};
  for (std::size_t block = 0; block < blocksIn(data); ++block) emitBlock(blockOf(data, block), section);
  sections_.emplace_back(name, std::move(section));
}

void SectionWriter::compressPending(Unfinished& section) {
  const Bytes plain = asBytes(section.pending);
  std::vector<std::string> encoded(blocksIn(plain));
  parallelFor(encoded.size(), [&](std::size_t block) {
    encoded[block] = encodeBlock(blockOf(plain, block), section.entry.width, section.entry.encoding);
  });
  for (const std::string& stored : encoded) emitBlock(asBytes(stored), section.entry);
  section.pending.clear();
}

void SectionWriter::addPart(const std::string& name, Bytes data, const ArrayShape& shape) {
  Unfinished& section =
      unfinished_.try_emplace(name, Unfinished{{shape.width, shape.encoding}}).first->second;
  std::string& pending = section.pending;
  while (!data.empty()) {
    const std::size_t batch =
        std::clamp<std::size_t>((pending.size() + data.size()) / kBlockSize, 1, kBlocksPerBatch) * kBlockSize;
    const Bytes part = data.first(std::min(data.size(), batch - pending.size()));
    data = data.subspan(part.size());
    // Left to itself, the string could double to twice that.
    if (pending.size() + part.size() > kBlockSize / 4) pending.reserve(batch);
    pending += asText(part);
    if (shape.encoding == Encoding::Targets) {
      auto* added = reinterpret_cast<std::uint32_t*>(pending.data() + pending.size() - part.size());
      subtractSources({added, part.size() / shape.width}, section.entry.count, shape.firstReference,
                      section.sourceEntries);
    }
    section.entry.count += part.size() / shape.width;
    if (pending.size() == batch) compressPending(section);
  }
  section.sourceEntries += shape.firstReference.size();
}

void SectionWriter::add(const std::string& name, Bytes data, const ArrayShape& shape) {
  if (storage_ == Storage::Mappable) return addPlain(name, data, shape.width);
  addPart(name, data, shape);
  Unfinished section = std::move(unfinished_.extract(name).mapped());
  compressPending(section);
  if (section.entry.count != 0) sections_.emplace_back(name, std::move(section.entry));
}

void SectionWriter::finish() {
  std::string directory;
  for (const auto& [name, section] : sections_) {
    appendValue(directory, static_cast<std::uint8_t>(name.size()));
    directory += name;
    appendValue(directory, section.width);
    appendValue(directory, section.encoding);
    appendValue(directory, section.count);
    for (const auto& block : section.blocks) {
      appendValue(directory, block.offset);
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
