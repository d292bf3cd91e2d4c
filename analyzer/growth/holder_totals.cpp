#include "analyzer/growth/holder_totals.hpp"

#include <unordered_map>

#include "dumpfmt/base/checksum.hpp"

namespace gcdump {
namespace {

std::uint64_t contentKey(std::uint64_t holderKey, std::string_view typeName) {
  return checksum(asBytes(typeName), holderKey);
}

}  // namespace

Holding& Holding::operator+=(const Holding& other) {
  owners += other.owners;
  count += other.count;
  bytes += other.bytes;
  items += other.items;
  totalCount += other.totalCount;
  totalBytes += other.totalBytes;
  return *this;
}

Holding HolderTotals::of(std::uint64_t holderKey) const {
  const auto found = std::ranges::lower_bound(holdings, holderKey, {}, &Holding::key);
  return found != holdings.end() && found->key == holderKey ? *found : Holding{};
}

Holding HolderTotals::of(std::uint64_t holderKey, std::string_view typeName) const {
  return of(contentKey(holderKey, typeName));
}

HolderTotals HolderTotals::addUp(const Snapshot& snapshot, const ShapeTree& tree) {
  std::unordered_map<std::uint64_t, Holding> byKey;
  IdVector<HolderId, ShapeId> lastOwner(tree.holders.size(), kNone<ShapeId>);
  for (const ShapeId id : tree.shapes.ids()) {
    const Shape& shape = tree.shapes[id];
    const std::uint64_t key = tree.holders[shape.holder].key;
    Holding share{0, 0, shape.count, shape.bytes, shape.items, shape.totalCount, shape.totalBytes};
    byKey[contentKey(key, snapshot.types[shape.type].name)] += share;
    if (!tree.isEntry(id)) {
      share.totalCount = share.totalBytes = 0;
    } else if (isSome(shape.parent) && std::exchange(lastOwner[shape.holder], shape.parent) != shape.parent) {
      share.owners = tree.shapes[shape.parent].count;
    }
    byKey[key] += share;
  }

  HolderTotals totals;
  totals.holdings.reserve(byKey.size());
  for (auto& [key, holding] : byKey) {
    holding.key = key;
    totals.holdings.push_back(holding);
  }
  std::ranges::sort(totals.holdings, {}, &Holding::key);
  return totals;
}

}  // namespace gcdump
