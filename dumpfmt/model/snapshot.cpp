#include "dumpfmt/model/snapshot.hpp"

namespace gcdump {

std::size_t Snapshot::runOf(ObjectId object) const {
  return std::ranges::upper_bound(objects.runObjects, object) - objects.runObjects.begin() - 1;
}

Address Snapshot::addressOf(ObjectId object) const {
  const std::size_t run = runOf(object);
  Address address = objects.runAddresses[run];
  for (const ObjectId earlier : IdRange<ObjectId>{raw(objects.runObjects[run]), raw(object)}) {
    address = addressAfter(earlier, address);
  }
  return address;
}

std::size_t Snapshot::firstObjectFrom(Address address) const {
  const std::size_t run =
      std::ranges::lower_bound(objects.runAddresses, address) - objects.runAddresses.begin();
  const std::size_t runStart =
      run < objects.runObjects.size() ? raw(objects.runObjects[run]) : objects.size();
  if (run == 0) return runStart;
  Address current = objects.runAddresses[run - 1];
  for (const ObjectId object : IdRange<ObjectId>{raw(objects.runObjects[run - 1]), runStart}) {
    if (current >= address) return raw(object);
    current = addressAfter(object, current);
  }
  return runStart;
}

ObjectId Snapshot::objectAt(Address address) const {
  const std::size_t after = firstObjectFrom(address + 1);
  if (after == 0) return kNone<ObjectId>;
  const auto object = makeId<ObjectId>(after - 1);
  return address - addressOf(object) < std::max<std::uint64_t>(sizeOf(object), 1) ? object : kNone<ObjectId>;
}

IdRange<ObjectId> Snapshot::objectsIn(Address start, Address end) const {
  const std::size_t first = firstObjectFrom(start);
  return {first, std::max(first, firstObjectFrom(end))};
}

const Region* Snapshot::regionAt(Address address) const {
  const auto after = std::ranges::upper_bound(gc.regions, address, {}, &Region::start);
  return after != gc.regions.begin() && address < after[-1].end ? &after[-1] : nullptr;
}

Generation Snapshot::generationOf(ObjectId object) const {
  const Region* region = regionAt(addressOf(object));
  return region != nullptr ? region->generation : Generation::Unknown;
}

}  // namespace gcdump
