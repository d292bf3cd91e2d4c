// The table of types that ends many SOS commands.
#pragma once

#include "analyzer/shell/session.hpp"

namespace gcdump {

/// In twelve digits, as in SOS's tables.
std::string paddedHex(Address address);

class Statistics {
 public:
  struct Row {
    std::uint64_t count = 0;
    std::uint64_t bytes = 0;
  };
  enum class Order : std::uint8_t { BySize, ByCount };

  explicit Statistics(const Snapshot& snapshot) : snapshot_(snapshot), rows_(snapshot.types.size()) {}

  void add(ObjectId object) { add(snapshot_.objects.types[object], {1, snapshot_.sizeOf(object)}); }
  void add(TypeId type, Row more) {
    rows_[type].count += more.count;
    rows_[type].bytes += more.bytes;
  }
  void addFreeBlock(Address methodTable, std::uint64_t size);

  Row total() const;
  /// The largest comes last, next to the prompt.
  void print(ShellSession& session, Order order = Order::BySize) const;

 private:
  const Snapshot& snapshot_;
  IdVector<TypeId, Row> rows_;
  Row free_;
  Address freeMethodTable_{};
};

}  // namespace gcdump
