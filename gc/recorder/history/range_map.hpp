// Disjoint SurvivorRanges, kept by megabyte of address space so that a change costs only what it touches.
#pragma once

#include <algorithm>
#include <unordered_map>
#include <vector>

#include "dumpfmt/model/history.hpp"

namespace gcdump {

struct AddressSpan {
  Address start{};
  Address end{};
};

/// Appends, or extends the last one where they touch.
void appendSpan(std::vector<AddressSpan>& spans, AddressSpan span);

inline Address endOf(const SurvivorRange& range) {
  return range.start + range.size;
}

/// The part of a range within a span that overlaps it.
inline SurvivorRange clipped(const SurvivorRange& range, AddressSpan span) {
  const Address start = std::max(range.start, span.start);
  return {start, std::min(endOf(range), span.end) - start, range.firstSeen,
          range.firstAddress + (start - range.start)};
}

class RangeMap {
 public:
  /// Calls `visit(SurvivorRange)` for what lies within `span`, in address order.
  template <class Visit>
  void visit(AddressSpan span, Visit&& visit) const {
    visitChunks(span, [&](std::uint64_t chunk, AddressSpan part) {
      const auto found = chunks_.find(chunk);
      if (found == chunks_.end()) return;
      auto range = std::ranges::upper_bound(found->second, part.start, {}, endOf);
      for (; range != found->second.end() && range->start < part.end; ++range) visit(clipped(*range, part));
    });
  }

  bool overlaps(AddressSpan span) const {
    bool isFound = false;
    visit(span, [&](const SurvivorRange&) { isFound = true; });
    return isFound;
  }

  /// Takes out all that lies in `erased`, then adds `added`, which must overlap nothing that is left. Neither
  /// list needs an order, and erased spans may overlap.
  void replace(const std::vector<AddressSpan>& erased, const std::vector<SurvivorRange>& added);

  /// In address order, with neighbours joined that also lay side by side when first seen.
  std::vector<SurvivorRange> ranges() const;
  std::size_t size() const { return size_; }

 private:
  static constexpr unsigned kChunkShift = 20;

  template <class Visit>
  static void visitChunks(AddressSpan span, Visit&& visit) {
    for (Address start = span.start; start < span.end;) {
      const std::uint64_t chunk = raw(start) >> kChunkShift;
      const Address end = std::min(span.end, Address{(chunk + 1) << kChunkShift});
      visit(chunk, AddressSpan{start, end});
      start = end;
    }
  }

  std::unordered_map<std::uint64_t, std::vector<SurvivorRange>> chunks_;
  std::size_t size_ = 0;
};

}  // namespace gcdump
