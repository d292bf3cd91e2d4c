#include "analyzer/sql/heap_access.hpp"

#include "analyzer/graph/lookup.hpp"

namespace gcdump {

std::vector<TypeId> HeapAccess::typesNamed(const ColumnFilter& name) {
  const auto& types = snapshot().types;
  if (name.match == ColumnFilter::Match::Equal) {
    if (typesByName_.empty()) {
      for (const TypeId type : types.ids()) typesByName_[types[type].name].push_back(type);
    }
    const auto found = typesByName_.find(name.text);
    return found != typesByName_.end() ? found->second : std::vector<TypeId>();
  }
  std::vector<TypeId> admitted;
  for (const TypeId type : types.ids()) {
    if (name.admits(types[type].name)) admitted.push_back(type);
  }
  return admitted;
}

IdRange<ObjectId> HeapAccess::objectsAt(const ColumnFilter& address) {
  if (!address.isBounded()) return snapshot().objects.ids();
  return snapshot().objectsIn(makeId<Address>(address.least), makeId<Address>(address.most) + 1);
}

const std::vector<ObjectId>& HeapAccess::readyForFinalization() {
  if (!ready_) {
    ready_.emplace();
    for (const Root& root : snapshot().roots) {
      if (root.kind == RootKind::FinalizerQueue && isSome(root.object)) ready_->push_back(root.object);
    }
    std::ranges::sort(*ready_);
  }
  return *ready_;
}

const std::vector<ObjectId>& HeapAccess::finalizable() {
  if (!finalizable_) {
    std::vector<ObjectId> both;
    std::ranges::merge(snapshot().gc.registeredForFinalization, readyForFinalization(),
                       std::back_inserter(both));
    both.erase(std::unique(both.begin(), both.end()), both.end());
    finalizable_ = std::move(both);
  }
  return *finalizable_;
}

SqlValue generationAt(const Snapshot& snapshot, Address address) {
  const Region* region = snapshot.regionAt(address);
  if (region == nullptr || region->generation == Generation::Unknown) return {};
  return generationName(region->generation);
}

Address AddressMemo::of(const Snapshot& snapshot, ObjectId object) {
  constexpr std::size_t kMaxAhead = 1024;
  const std::size_t offset = raw(object) - first_;
  if (offset < addresses_.size()) return addresses_[offset];
  const std::size_t count = offset == addresses_.size() ? std::min(2 * offset + 1, kMaxAhead) : 1;
  first_ = raw(object);
  addresses_.clear();
  snapshot.visitAddresses({first_, std::min(first_ + count, snapshot.objects.size())},
                          [&](ObjectId /*object*/, Address address) { addresses_.push_back(address); });
  return addresses_.front();
}

}  // namespace gcdump
