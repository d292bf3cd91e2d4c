#include <array>

#include "analyzer/sql/heap_access.hpp"
#include "analyzer/sql/heap_tables.hpp"
#include "analyzer/sql/reference_finder.hpp"

namespace gcdump {
namespace {

enum ReferenceColumn : std::uint8_t { kSource, kTarget, kKind, kField, kElement };

class ReferenceCursor : public RowCursor {
 public:
  ReferenceCursor(HeapAccess& heap, ReferenceFinder& finder)
      : heap_(heap), snapshot_(heap.snapshot()), objects_(snapshot_.objects), finder_(finder) {}

  void start(const RowRequest& request) override {
    sources_ = heap_.objectsAt(request.filters[kSource]);
    target_ = kNone<ObjectId>;
    referrers_ = {};
    row_ = 0;
    rowCount_ = 0;
    if (!request.filters[kTarget].isExact()) return;
    const IdRange<ObjectId> target = heap_.objectsAt(request.filters[kTarget]);
    if (target.size() == 0) {
      sources_ = {};
      return;
    }
    target_ = *target.begin();
    if (sources_.size() <= 1) return;
    referrers_ = heap_.referrers().of(target_);
    sources_ = {};
  }

  bool next() override {
    while (row_ == rowCount_) {
      if (!nextSource()) return false;
      if (isSome(target_)) finder_.find(objects_, source_, target_, positions_);
      rowCount_ = isSome(target_) ? positions_.size() : objects_.targetsOf(source_).size();
      row_ = 0;
    }
    position_ = isSome(target_) ? positions_[row_] : row_;
    reference_.reset();
    ++row_;
    return true;
  }

  std::int64_t rowId() const override { return objects_.firstReference[raw(source_)] + position_; }

  SqlValue value(std::size_t column) override {
    if (column == kSource) return sqlInteger(sourceAddresses_.of(snapshot_, source_));
    if (column == kTarget) return sqlInteger(targetAddresses_.of(snapshot_, objects_.targets[rowId()]));

    if (!reference_) reference_ = finder_.at(objects_, source_, position_);
    const Reference& reference = *reference_;
    const Type& type = snapshot_.typeOf(source_);
    const bool isElement = reference.kind == ReferenceKind::Slot && type.kind == TypeKind::Array;
    if (column == kKind) {
      constexpr std::array kKinds = {"field", "dependent", "loader"};
      return isElement ? "element" : kKinds[raw(reference.kind)];
    }
    if (column == kElement) {
      return isElement && !type.slots.empty() ? sqlInteger(reference.slot / type.slots.size()) : SqlValue();
    }
    const FieldId field = snapshot_.fieldOf(source_, reference);
    return isSome(field) ? SqlValue(snapshot_.fields[field].name) : SqlValue();
  }

 private:
  bool nextSource() {
    if (sources_.size() > 0) {
      source_ = makeId<ObjectId>(sources_.first++);
      return true;
    }
    if (referrers_.empty()) return false;
    source_ = referrers_.front();
    while (!referrers_.empty() && referrers_.front() == source_) referrers_ = referrers_.subspan(1);
    return true;
  }

  HeapAccess& heap_;
  const Snapshot& snapshot_;
  const ObjectTable& objects_;
  ReferenceFinder& finder_;
  /// The sources still to come are in one of these two.
  IdRange<ObjectId> sources_;
  std::span<const ObjectId> referrers_;
  ObjectId source_{};
  ObjectId target_ = kNone<ObjectId>;     ///< The only one wanted, if any.
  std::vector<std::uint32_t> positions_;  ///< Of `target_` in the source.
  std::uint32_t row_ = 0;
  std::size_t rowCount_ = 0;
  std::uint32_t position_ = 0;
  std::optional<Reference> reference_;  ///< Of this row, once a column has needed it.
  AddressMemo sourceAddresses_;
  AddressMemo targetAddresses_;
};

}  // namespace

VirtualTable referencesTable(HeapAccess& heap) {
  return {.name = "refs",
          .columns = {{.name = "source", .type = kAddressType, .rowsPerValue = 4, .takesRanges = true},
                      {.name = "target", .type = kAddressType, .rowsPerValue = 4},
                      {"kind", kTextType},
                      {"field", kTextType},
                      {"element"}},
          .rowCount = [&heap] { return heap.snapshot().objects.targets.size(); },
          .open =
              [&heap, finder = std::make_shared<ReferenceFinder>()] {
                return std::make_unique<ReferenceCursor>(heap, *finder);
              }};
}

}  // namespace gcdump
