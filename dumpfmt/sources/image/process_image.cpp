#include "dumpfmt/sources/image/process_image.hpp"

#include <strings.h>

#include <algorithm>

#include "dumpfmt/sources/image/elf.hpp"
#include "dumpfmt/sources/image/elf_core.hpp"
#include "dumpfmt/sources/image/minidump.hpp"

namespace gcdump {

const FileMapping* ProcessImage::findMapping(std::string_view fileName) const {
  const auto found = std::ranges::find_if(mappings, [&](const FileMapping& mapping) {
    const std::string_view name = mapping.fileName();
    if (target.os != Os::Windows || name.size() != fileName.size()) return name == fileName;
    return strncasecmp(name.data(), fileName.data(), name.size()) == 0;
  });
  return found == mappings.end() ? nullptr : &*found;
}

std::vector<MemoryRange> ProcessImage::contentsOf(std::string_view path) const {
  std::vector<MemoryRange> pieces;
  for (const FileMapping& mapping : mappings) {
    if (mapping.path != path) continue;
    auto range = std::ranges::upper_bound(memory.ranges(), mapping.start, {}, &MemoryRange::end);
    for (; range != memory.ranges().end() && range->start < mapping.end; ++range) {
      const Address start = std::max(range->start, mapping.start);
      pieces.push_back({start, memory.view(start, std::min(range->end(), mapping.end) - start)});
    }
  }
  return pieces;
}

void ProcessImage::setMemory(std::vector<ImageSegment> held) {
  segments = std::move(held);
  std::vector<MemoryRange> ranges;
  for (const ImageSegment& segment : segments) ranges.push_back({segment.address, segment.bytes});
  memory = Memory(ranges);
}

void requireStoredOnce(const std::vector<MemoryRange>& ranges, Bytes file) {
  std::uint64_t total = 0;
  for (const MemoryRange& range : ranges) {
    total += range.bytes.size();
    if (range.end() < range.start || total > file.size()) throw Error("its list of memory is damaged");
  }
}

ProcessImage readProcessImage(Bytes file) {
  return identifyBinary(file) == BinaryFormat::WindowsMinidump ? readMinidump(file) : readElfCore(file);
}

}  // namespace gcdump
