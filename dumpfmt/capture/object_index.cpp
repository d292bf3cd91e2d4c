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
  granuleRanks_.resize(used + 1);
  words_.resize(used * kWordsPerGranule);
}

void ObjectIndex::rank() {
  std::uint32_t before = 0;
  for (std::size_t granule = 0; granule + 1 < granuleRanks_.size(); ++granule) {
    granuleRanks_[granule] = before;
    std::uint32_t within = 0;
    for (Word& word : std::span(&words_[granule * kWordsPerGranule], kWordsPerGranule)) {
      // A word that is not written to takes no memory.
      if (word == 0) continue;
      const int count = std::popcount(word);
      word |= Word{within} << kStartsPerWord;
      within += count;
    }
    before += within;
  }
  granuleRanks_[granuleRanks_.size() - 1] = before;
}

std::optional<Address> ObjectIndex::lastObjectIn(Address start, Address end) const {
  std::optional<Address> last;
  while (!last && start < end) {
    const Place place = placeOf(end - 1);
    if (granuleRanks_[place.granule] == granuleRanks_[place.granule + 1]) {
      end = Address{raw(end - 1) / kGranuleSize * kGranuleSize};
      continue;
    }
    const Address base = std::max(start, baseOf(end - 1, place));
    visitObjects(base, end, [&](Address object) { last = object; });
    end = base;
  }
  return last;
}

}  // namespace gcdump
