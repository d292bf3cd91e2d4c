#include "analyzer/sql/heap_access.hpp"
#include "analyzer/sql/heap_tables.hpp"

namespace gcdump {
namespace {

class CardCursor : public RowCursor {
 public:
  explicit CardCursor(const Snapshot& snapshot) : snapshot_(snapshot) {}

  void start(const RowRequest& request) override {
    const Column<Address>& cards = snapshot_.gc.dirtyCards;
    next_ = std::ranges::lower_bound(cards, makeId<Address>(request.filters.front().least));
    end_ = std::ranges::upper_bound(cards, makeId<Address>(request.filters.front().most));
  }

  bool next() override {
    if (next_ >= end_) return false;
    current_ = *next_++;
    return true;
  }

  std::int64_t rowId() const override { return next_ - snapshot_.gc.dirtyCards.begin(); }

  SqlValue value(std::size_t column) override {
    if (column == 0) return sqlInteger(current_);
    return column == 1 ? sqlInteger(kCardSize) : generationAt(snapshot_, current_);
  }

 private:
  const Snapshot& snapshot_;
  const Address* next_ = nullptr;
  const Address* end_ = nullptr;
  Address current_{};
};

}  // namespace

VirtualTable cardsTable(HeapAccess& heap) {
  return {.name = "cards",
          .columns = {{.name = "address", .type = kAddressType, .rowsPerValue = 1, .takesRanges = true},
                      {"size"},
                      {"generation", kCaselessTextType}},
          .rowCount = [&heap] { return heap.snapshot().gc.dirtyCards.size(); },
          .open = [&heap] { return std::make_unique<CardCursor>(heap.snapshot()); }};
}

}  // namespace gcdump
