// The tables with a row per object. They differ in which objects and which attributes they show.
#include <array>

#include "analyzer/graph/lookup.hpp"
#include "analyzer/sql/heap_access.hpp"
#include "analyzer/sql/heap_tables.hpp"
#include "analyzer/sql/ranking.hpp"
#include "analyzer/text/caseless.hpp"

namespace gcdump {
namespace {

enum class Attribute : std::uint8_t {
  Address,
  TypeId,
  Type,
  Size,
  Length,
  Generation,
  IsLive,
  Parent,
  Dominator,
  Retained,
  Queue,
  IsSuppressed,
};

constexpr std::array<SqlColumn, raw(Attribute::IsSuppressed) + 1> kAttributeColumns = {{
    {.name = "address", .type = kAddressType, .rowsPerValue = 1, .takesRanges = true},
    {.name = "type_id", .rowsPerValue = 2'000},
    {.name = "type", .type = kTextType, .rowsPerValue = 2'000, .takesPatterns = true},
    {.name = "size", .takesRanges = true, .canRank = true},
    {.name = "length"},
    {.name = "generation", .type = kCaselessTextType, .rowsPerValue = 100'000},
    {.name = "is_live", .takesRanges = true},
    {.name = "parent", .type = kAddressType},
    {.name = "dominator", .type = kAddressType, .rowsPerValue = 10, .takesIsNull = true},
    {.name = "retained", .takesRanges = true, .canRank = true},
    {.name = "queue", .type = kTextType},
    {.name = "is_suppressed"},
}};

enum class Population : std::uint8_t { All, Live, Finalizable };

/// Candidates for rows: the ids in `[first, last)`, or the entries at those positions of `list`.
struct Stretch {
  std::size_t first = 0;
  std::size_t last = 0;
  const ObjectId* list = nullptr;

  ObjectId at(std::size_t position) const {
    return list != nullptr ? list[position] : makeId<ObjectId>(position);
  }
};

class ObjectCursor : public RowCursor {
 public:
  ObjectCursor(HeapAccess& heap, Population population, std::vector<Attribute> attributes)
      : heap_(heap),
        snapshot_(heap.snapshot()),
        population_(population),
        attributes_(std::move(attributes)) {}

  void start(const RowRequest& request) override {
    for (std::size_t column = 0; column < attributes_.size(); ++column) {
      filters_[raw(attributes_[column])] = request.filters[column];
    }
    stretches_.clear();
    chooseCandidates();
    stretch_ = 0;
    position_ = 0;
    rankedBy_ = request.rankedColumn ? std::optional(attributes_[*request.rankedColumn]) : std::nullopt;
    ranked_.clear();
    batchSize_ = 0;
  }

  bool next() override { return rankedBy_ ? nextByRank() : nextInOrder(); }
  std::int64_t rowId() const override { return raw(current_); }

  SqlValue value(std::size_t column) override {
    switch (attributes_[column]) {
      case Attribute::Address:
        return sqlInteger(addresses_.of(snapshot_, current_));
      case Attribute::TypeId:
        return sqlInteger(snapshot_.objects.types[current_]);
      case Attribute::Type:
        return snapshot_.typeOf(current_).name;
      case Attribute::Size:
        return sqlInteger(snapshot_.sizeOf(current_));
      case Attribute::Length:
        return length();
      case Attribute::Generation:
        return generationAt(snapshot_, addresses_.of(snapshot_, current_));
      case Attribute::IsLive:
        return sqlInteger(heap_.paths().isLive(current_));
      case Attribute::Parent:
        return parent();
      case Attribute::Dominator:
        return otherAddress(heap_.dominators().dominators[current_]);
      case Attribute::Retained:
        return sqlInteger(heap_.dominators().retainedBytes(current_));
      case Attribute::Queue:
        return std::ranges::binary_search(heap_.readyForFinalization(), current_) ? "ready" : "registered";
      case Attribute::IsSuppressed:
        return sqlInteger(std::ranges::binary_search(snapshot_.gc.suppressedFinalization, current_));
    }
    return {};
  }

 private:
  const ColumnFilter& filter(Attribute attribute) const { return filters_[raw(attribute)]; }

  SqlValue length() const {
    if (snapshot_.typeOf(current_).componentSize == 0 || !snapshot_.provenance.has(Fact::Lengths)) return {};
    return sqlInteger(snapshot_.objects.lengths[current_]);
  }

  SqlValue parent() {
    const PathTree& paths = heap_.paths();
    return paths.isLive(current_) && !paths.startsPath(current_) ? otherAddress(paths.parents[current_])
                                                                 : SqlValue();
  }

  SqlValue otherAddress(ObjectId object) {
    return isSome(object) ? sqlInteger(otherAddresses_.of(snapshot_, object)) : SqlValue();
  }

  /// Uses the one index that narrows the request most.
  void chooseCandidates() {
    const IdRange<ObjectId> range = heap_.objectsAt(filter(Attribute::Address));
    const ColumnFilter& dominator = filter(Attribute::Dominator);
    if (population_ == Population::Finalizable) return addList(heap_.finalizable(), range);
    if (range.size() <= 1) return stretches_.push_back({range.first, range.last});
    if (dominator.isExact()) {
      for (const ObjectId above : heap_.objectsAt(dominator)) addList(heap_.dominated().below(above), range);
    } else if (dominator.wantsNull) {
      addList(heap_.dominated().below(kNone<ObjectId>), range);
    } else if (const ColumnFilter& id = filter(Attribute::TypeId); id.isExact()) {
      const bool exists = static_cast<std::size_t>(id.least) < snapshot_.types.size();
      if (exists) addList(heap_.instances().ofType(makeId<TypeId>(id.least)), range);
    } else if (filter(Attribute::Type).match != ColumnFilter::Match::Any) {
      for (const TypeId type : heap_.typesNamed(filter(Attribute::Type)))
        addList(heap_.instances().ofType(type), range);
    } else if (filter(Attribute::Generation).match != ColumnFilter::Match::Any) {
      addRegions(range);
    } else {
      stretches_.push_back({range.first, range.last});
    }
  }

  void addList(std::span<const ObjectId> list, IdRange<ObjectId> range) {
    const auto positionOf = [&](std::size_t id) -> std::size_t {
      return std::ranges::lower_bound(list, makeId<ObjectId>(id)) - list.begin();
    };
    stretches_.push_back({positionOf(range.first), positionOf(range.last), list.data()});
  }

  void addRegions(IdRange<ObjectId> range) {
    for (const Region& region : snapshot_.gc.regions) {
      if (!equalsIgnoringCase(generationName(region.generation), filter(Attribute::Generation).text))
        continue;
      const IdRange<ObjectId> inside = snapshot_.objectsIn(region.start, region.end);
      const Stretch both{std::max(inside.first, range.first), std::min(inside.last, range.last)};
      if (both.first < both.last) stretches_.push_back(both);
    }
  }

  std::uint64_t amount(Attribute attribute, ObjectId object) {
    return attribute == Attribute::Size ? snapshot_.sizeOf(object) : heap_.dominators().retainedBytes(object);
  }

  /// The tests that are much quicker here than in SQLite.
  bool passes(ObjectId object) {
    for (const Attribute attribute : {Attribute::Size, Attribute::Retained}) {
      if (filter(attribute).isBounded() && !filter(attribute).admits(amount(attribute, object))) return false;
    }
    if (population_ == Population::Live) return heap_.paths().isLive(object);
    const ColumnFilter& isLive = filter(Attribute::IsLive);
    return !isLive.isBounded() || isLive.admits(heap_.paths().isLive(object) ? 1 : 0);
  }

  bool nextInOrder() {
    for (; stretch_ < stretches_.size(); ++stretch_, position_ = 0) {
      const Stretch stretch = stretches_[stretch_];
      for (std::size_t position = stretch.first + position_; position < stretch.last; ++position) {
        if (!passes(stretch.at(position))) continue;
        current_ = stretch.at(position);
        position_ = position + 1 - stretch.first;
        return true;
      }
    }
    return false;
  }

  /// Most queries stop after a few rows, so objects are ranked in batches that grow steeply.
  bool nextByRank() {
    if (position_ == ranked_.size()) {
      if (ranked_.size() < batchSize_) return false;
      batchSize_ = std::max<std::size_t>(batchSize_ * 32, 1024);
      rankNextBatch(*rankedBy_);
      position_ = 0;
      if (ranked_.empty()) return false;
    }
    current_ = ranked_[position_++].object;
    return true;
  }

  void rankNextBatch(Attribute attribute) {
    Ranking ranking(batchSize_);
    for (const Stretch& stretch : stretches_) {
      for (std::size_t position = stretch.first; position < stretch.last; ++position) {
        const RankedObject candidate{amount(attribute, stretch.at(position)), stretch.at(position)};
        if (!ranking.wouldKeep(candidate)) continue;
        if ((ranked_.empty() || ranked_.back() < candidate) && passes(candidate.object))
          ranking.offer(candidate);
      }
    }
    ranked_ = ranking.take();
  }

  HeapAccess& heap_;
  const Snapshot& snapshot_;
  Population population_;
  std::vector<Attribute> attributes_;
  std::array<ColumnFilter, kAttributeColumns.size()> filters_;
  std::vector<Stretch> stretches_;
  std::size_t stretch_ = 0;
  std::size_t position_ = 0;  ///< Within the stretch, or within `ranked_`.
  std::optional<Attribute> rankedBy_;
  std::vector<RankedObject> ranked_;
  std::size_t batchSize_ = 0;
  ObjectId current_{};
  AddressMemo addresses_;
  AddressMemo otherAddresses_;
};

VirtualTable objectTable(std::string_view name, HeapAccess& heap, Population population,
                         const std::vector<Attribute>& ownAttributes) {
  std::vector attributes = {Attribute::Address, Attribute::TypeId, Attribute::Type, Attribute::Size};
  std::ranges::copy(ownAttributes, std::back_inserter(attributes));
  VirtualTable table{name};
  for (const Attribute attribute : attributes) table.columns.push_back(kAttributeColumns[raw(attribute)]);
  table.rowCount = [&heap] { return heap.snapshot().objects.size(); };
  table.open = [&heap, population, attributes] {
    return std::make_unique<ObjectCursor>(heap, population, attributes);
  };
  return table;
}

}  // namespace

VirtualTable objectsTable(HeapAccess& heap) {
  return objectTable("objects", heap, Population::All,
                     {Attribute::Length, Attribute::Generation, Attribute::IsLive, Attribute::Parent});
}

VirtualTable dominatorsTable(HeapAccess& heap) {
  return objectTable("dominators", heap, Population::Live, {Attribute::Retained, Attribute::Dominator});
}

VirtualTable finalizationTable(HeapAccess& heap) {
  VirtualTable table = objectTable("finalization", heap, Population::Finalizable,
                                   {Attribute::Queue, Attribute::IsSuppressed, Attribute::IsLive});
  // The queues are looked up by address only.
  for (SqlColumn& column : std::span(table.columns).subspan(1)) column = {column.name, column.type};
  table.rowCount = [&heap] { return heap.finalizable().size(); };
  return table;
}

}  // namespace gcdump
