#include "dumpfmt/sources/core/core_mappings.hpp"

#include <algorithm>

namespace gcdump {

std::vector<Mapping> mappingsOf(const ProcessImage& core) {
  const auto mainThread = core.threads.find(core.pid);
  const std::uint64_t mainStack = mainThread != core.threads.end() ? raw(mainThread->second.stackPointer) : 0;
  std::vector<Mapping> mappings;
  for (const ImageSegment& segment : core.segments) {
    const std::string permissions{'r', segment.isWritable ? 'w' : '-', segment.isExecutable ? 'x' : '-', 'p'};
    const Address end = segment.address + segment.bytes.size();
    Address next = segment.address;
    const auto addUpTo = [&](Address stop, std::string_view name) {
      if (stop <= next) return;
      const bool isStack = name.empty() && raw(next) <= mainStack && mainStack < raw(stop);
      mappings.push_back(
          {raw(std::exchange(next, stop)), raw(stop), permissions, isStack ? "[stack]" : std::string(name)});
    };
    auto file = std::ranges::upper_bound(core.mappings, next, {}, &FileMapping::start);
    if (file != core.mappings.begin()) --file;
    for (; file != core.mappings.end() && file->start < end; ++file) {
      addUpTo(file->start, "");
      addUpTo(std::min(file->end, end), file->path);
    }
    addUpTo(end, "");
  }
  std::ranges::sort(mappings, {}, &Mapping::start);

  // The runtime's shared mapping is mostly reserved, and what it has committed is in the core.
  const std::size_t held = mappings.size();
  std::size_t index = 0;
  for (const FileMapping& file : core.mappings) {
    if (file.path.starts_with("/memfd:")) continue;
    std::uint64_t next = raw(file.start);
    const auto addUpTo = [&](std::uint64_t stop) {
      if (next < stop) mappings.push_back({next, stop, "r--p", file.path});
    };
    for (; index < held && mappings[index].start < raw(file.end); ++index) {
      addUpTo(mappings[index].start);
      next = std::max(next, mappings[index].end);
    }
    addUpTo(raw(file.end));
  }
  std::ranges::sort(mappings, {}, &Mapping::start);
  return mappings;
}

}  // namespace gcdump
