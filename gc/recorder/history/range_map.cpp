#include "gc/recorder/history/range_map.hpp"

namespace gcdump {
namespace {

struct ChunkChange {
  std::vector<AddressSpan> erased;
  std::vector<SurvivorRange> added;
};

template <class Item>
void sortByStart(std::vector<Item>& items) {
  if (!std::ranges::is_sorted(items, {}, &Item::start)) std::ranges::sort(items, {}, &Item::start);
}

/// Both lists are sorted by start.
std::vector<SurvivorRange> withoutSpans(const std::vector<SurvivorRange>& ranges,
                                        const std::vector<AddressSpan>& spans) {
  std::vector<SurvivorRange> left;
  auto span = spans.begin();
  Address erasedUpTo{};
  for (const SurvivorRange& range : ranges) {
    const auto keepUpTo = [&](Address end) {
      if (std::max(range.start, erasedUpTo) < end) left.push_back(clipped(range, {erasedUpTo, end}));
    };
    for (; span != spans.end() && span->start < endOf(range); ++span) {
      keepUpTo(span->start);
      erasedUpTo = std::max(erasedUpTo, span->end);
    }
    keepUpTo(endOf(range));
  }
  return left;
}

void joinNeighbours(std::vector<SurvivorRange>& ranges) {
  std::size_t kept = 0;
  for (const SurvivorRange& range : ranges) {
    SurvivorRange* last = kept == 0 ? nullptr : &ranges[kept - 1];
    if (last != nullptr && endOf(*last) == range.start && last->firstSeen == range.firstSeen &&
        last->firstAddress + last->size == range.firstAddress) {
      last->size += range.size;
    } else {
      ranges[kept++] = range;
    }
  }
  ranges.resize(kept);
}

}  // namespace

void appendSpan(std::vector<AddressSpan>& spans, AddressSpan span) {
  if (!spans.empty() && spans.back().start <= span.start && span.start <= spans.back().end) {
    spans.back().end = std::max(spans.back().end, span.end);
  } else {
    spans.push_back(span);
  }
}

void RangeMap::replace(const std::vector<AddressSpan>& erased, const std::vector<SurvivorRange>& added) {
  std::unordered_map<std::uint64_t, ChunkChange> changes;
  for (const AddressSpan span : erased) {
    visitChunks(span, [&](std::uint64_t chunk, AddressSpan part) {
      if (chunks_.contains(chunk)) changes[chunk].erased.push_back(part);
    });
  }
  for (const SurvivorRange& range : added) {
    visitChunks({range.start, endOf(range)}, [&](std::uint64_t chunk, AddressSpan part) {
      changes[chunk].added.push_back(clipped(range, part));
    });
  }

  for (auto& [chunk, change] : changes) {
    sortByStart(change.erased);
    sortByStart(change.added);
    std::vector<SurvivorRange>& ranges = chunks_[chunk];
    const std::vector<SurvivorRange> left = withoutSpans(ranges, change.erased);
    size_ -= ranges.size();
    ranges = std::vector<SurvivorRange>(left.size() + change.added.size());
    std::ranges::merge(left, change.added, ranges.begin(), {}, &SurvivorRange::start, &SurvivorRange::start);
    joinNeighbours(ranges);
    size_ += ranges.size();
    if (ranges.empty()) chunks_.erase(chunk);
  }
}

std::vector<SurvivorRange> RangeMap::ranges() const {
  std::vector<SurvivorRange> all;
  all.reserve(size_);
  for (const auto& chunk : chunks_) all.insert(all.end(), chunk.second.begin(), chunk.second.end());
  sortByStart(all);
  joinNeighbours(all);
  return all;
}

}  // namespace gcdump
