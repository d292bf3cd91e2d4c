#include "dumpfmt/sources/image/process_image.hpp"

#include <algorithm>

namespace gcdump {

const FileMapping* ProcessImage::findMapping(std::string_view fileName) const {
  const auto found = std::ranges::find(mappings, fileName, &FileMapping::fileName);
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

}  // namespace gcdump
