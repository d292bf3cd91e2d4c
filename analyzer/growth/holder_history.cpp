#include "analyzer/growth/holder_history.hpp"

#include <set>

#include "analyzer/graph/type_traits.hpp"
#include "analyzer/text/figures.hpp"

namespace gcdump {

HolderHistory::HolderHistory(const Series& series)
    : series_(series), snapshot_(series.last.snapshot()), tree_(ShapeTree::of(series.last)) {
  for (const Summary& summary : series.summaries) {
    const bool keysMatch = summary.provenance.has(Fact::Fields) == snapshot_.provenance.has(Fact::Fields);
    estimates_.push_back(keysMatch ? HolderTotals{} : estimate(summary));
  }
}

HolderTotals HolderHistory::estimate(const Summary& earlier) const {
  ShapeTree then{.shapes = tree_.shapes, .holders = tree_.holders};
  for (const ShapeId id : then.shapes.ids()) {
    Shape& shape = then.shapes[id];
    const std::uint64_t countThen = series_.typeIn(earlier, snapshot_.types[shape.type].name).count;
    // A framework type that the earlier dump lacks altogether was more likely spelled differently than
    // absent.
    if (shape.count <= countThen || (countThen == 0 && !series_.last.traits().isUserType(shape.type)))
      continue;
    const std::uint64_t added = shape.count - countThen;
    const std::uint64_t addedBytes = shape.bytes / shape.count * added;
    shape.count -= added;
    shape.bytes -= addedBytes;
    for (ShapeId above = id; isSome(above); above = then.shapes[above].parent) {
      then.shapes[above].totalCount -= added;
      then.shapes[above].totalBytes -= addedBytes;
    }
  }
  return HolderTotals::addUp(snapshot_, then);
}

const HolderTotals& HolderHistory::totalsOf(std::size_t dump) const {
  return estimates_[dump].holdings.empty() ? series_.summaries[dump].holders : estimates_[dump];
}

Trend HolderHistory::ofHolder(HolderId holder) const {
  Trend trend;
  for (std::size_t dump = 0; dump < estimates_.size(); ++dump)
    trend.holdings.push_back(totalsOf(dump).of(tree_.holders[holder].key));
  return trend;
}

Trend HolderHistory::ofContent(ShapeId shape) const {
  const Shape& content = tree_.shapes[shape];
  Trend trend;
  for (std::size_t dump = 0; dump < estimates_.size(); ++dump) {
    trend.holdings.push_back(
        totalsOf(dump).of(tree_.holders[content.holder].key, snapshot_.types[content.type].name));
  }
  return trend;
}

Trend HolderHistory::ofContents(std::span<const ShapeId> shapes) const {
  Trend sum{std::vector<Holding>(estimates_.size())};
  std::set<std::pair<HolderId, std::string_view>> counted;
  for (const ShapeId shape : shapes) {
    if (counted.emplace(tree_.shapes[shape].holder, snapshot_.types[tree_.shapes[shape].type].name).second)
      sum += ofContent(shape);
  }
  return sum;
}

std::int64_t HolderHistory::addedOfType(const std::string& name) const {
  return changeBetween(series_.typeIn(series_.before(), name).count,
                       series_.typeIn(series_.after(), name).count);
}

}  // namespace gcdump
