// Judges one holder's figures over a series of dumps.
#pragma once

#include <vector>

#include "analyzer/growth/finding.hpp"
#include "analyzer/growth/holder_totals.hpp"

namespace gcdump {

struct Trend {
  std::vector<Holding> holdings;  ///< One for each dump, at least two.

  const Holding& first() const { return holdings.front(); }
  const Holding& last() const { return holdings.back(); }
  /// How many more things it holds directly: objects, or items of its collections.
  std::int64_t added() const;
  /// The growth in bytes that those explain. What its older contents put on is not this holder's doing.
  std::int64_t addedBytes() const;
  /// Whether more objects have this field now, which explains most of the growth. The cause then lies further
  /// up.
  bool onlyGainedOwners() const;
  /// In every interval, and by more than a healthy program's jitter.
  bool isGrowing() const;
  Confidence confidence() const;
  /// Whether each owner's share stayed about the same, so that only the number of owners grew.
  bool followsOwners(std::int64_t ownersAdded) const;

  Trend& operator+=(const Trend& other);
};

}  // namespace gcdump
