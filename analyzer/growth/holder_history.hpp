// Looks up, in every dump of a series, what the last dump's holders held.
#pragma once

#include "analyzer/growth/series.hpp"
#include "analyzer/growth/trend.hpp"

namespace gcdump {

class HolderHistory {
 public:
  explicit HolderHistory(const Series& series);

  Trend ofHolder(HolderId holder) const;
  /// All that the shape's holder holds directly of the shape's type.
  Trend ofContent(ShapeId shape) const;
  /// The sum over the distinct holders and types of the shapes.
  Trend ofContents(std::span<const ShapeId> shapes) const;
  /// The change in live objects of a type over the whole heap.
  std::int64_t addedOfType(const std::string& name) const;

 private:
  const HolderTotals& totalsOf(std::size_t dump) const;
  HolderTotals estimate(const Summary& earlier) const;

  const Series& series_;
  const Snapshot& snapshot_;
  const ShapeTree& tree_;
  /// For a dump that has fields where the last has none, or the reverse, no key matches. Only growth that is
  /// certain counts then: a shape cannot have had more objects than the whole heap had of its type.
  std::vector<HolderTotals> estimates_;
};

}  // namespace gcdump
