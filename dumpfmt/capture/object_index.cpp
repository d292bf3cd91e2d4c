#include "dumpfmt/capture/object_index.hpp"

namespace gcdump {

ObjectIndex::ObjectIndex(std::span<const MemoryRange> ranges) {
  const auto granuleOf = [&](Address address) { return (raw(address) >> kGranuleBits) - firstGranule_; };
  if (!ranges.empty()) firstGranule_ = granuleOf(ranges.front().start);
  granules_.resize(ranges.empty() ? 1 : granuleOf(ranges.back().end()) + 2);
  std::uint32_t used = 1;
  for (const MemoryRange& range : ranges) {
    for (std::size_t granule = granuleOf(range.start); granule <= granuleOf(range.end() - 1); ++granule) {
      if (granules_[granule] == 0) granules_[granule] = used++;
    }
  }
  words_.resize(used * kWordsPerGranule);
}

void ObjectIndex::rank() {
  std::uint32_t objects = 0;
  for (Word& word : words_) {
    if (word.starts == 0) continue;
    word.rank = objects;
    objects += std::popcount(word.starts);
  }
}

}  // namespace gcdump
