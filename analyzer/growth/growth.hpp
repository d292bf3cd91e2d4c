// The general method: finds the holders where objects pile up, knowing nothing of what kind of leak it is.
#pragma once

#include "analyzer/growth/finding.hpp"
#include "analyzer/growth/series.hpp"

namespace gcdump {

/// One holder that grew. Ids are the last dump's.
struct Growth {
  HolderId holder{};
  /// The shapes that hang directly from it, or from another end of the same list.
  std::vector<ShapeId> entries;
  /// What piles up directly in it. The largest shape is first.
  std::vector<ShapeId> piles;
  /// The piles, or the program's own objects below them where the piles are the framework's. Largest first.
  std::vector<ShapeId> victims;
  /// Of rule "growth", and complete. A rule that knows the pattern renames it and improves its words.
  Finding finding;
};

/// Each growth costs a few scans of the heap, so findGrowth gives only this many, the largest.
std::size_t maxGrowths(const Series& series);

/// The topmost holders that grew in every interval, without the framework's own caches and pools. Empty
/// unless the series is comparable.
std::vector<Growth> findGrowth(const Series& series);

}  // namespace gcdump
