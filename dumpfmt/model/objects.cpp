#include "dumpfmt/model/objects.hpp"

#include "dumpfmt/base/error.hpp"

namespace gcdump {
namespace {

void checkObjectCount(std::size_t count) {
  if (count > kMaxObjects) {
    throw Error("the heap has more objects than the limit of " + std::to_string(kMaxObjects));
  }
}

}  // namespace

std::uint64_t ObjectTable::wideGapSlot(std::uint32_t reference) const {
  const auto* found = std::lower_bound(wideGapReferences.begin(), wideGapReferences.end(), reference);
  return found == wideGapReferences.end() ? 0 : wideGapSlots[found - wideGapReferences.begin()];
}

void ObjectTableBuilder::startRun(ObjectId object, Address address) {
  checkObjectCount(table_.size());
  table_.runObjects.add(object);
  table_.runAddresses.add(address);
  roomInRun_ = ObjectTable::kMaxRunLength;
}

void ObjectTableBuilder::addWideGap(ObjectId target, std::uint64_t slot) {
  table_.wideGapReferences.add(static_cast<std::uint32_t>(table_.targets.size()));
  table_.wideGapSlots.add(slot);
  addCoded(target, ObjectTable::kWideGapCode);
}

void ObjectTableBuilder::refuseReferences() {
  throw Error("the heap has more references than the limit of " + std::to_string(kMaxReferences));
}

void ObjectTableBuilder::append(const ObjectTable& part) {
  for (const ObjectId object : part.runObjects)
    table_.runObjects.add(makeId<ObjectId>(appendedObjects_ + raw(object)));
  table_.runAddresses.append(part.runAddresses.span());
  table_.types.append(part.types.span());
  table_.lengths.append(part.lengths.span());
  appendedObjects_ += part.size();
  checkObjectCount(appendedObjects_);

  const auto base = static_cast<std::uint32_t>(appendedReferences_);
  appendedReferences_ += part.targets.size();
  if (appendedReferences_ > kMaxReferences) refuseReferences();
  for (const std::uint32_t end : part.firstReference.span().subspan(1)) table_.firstReference.add(base + end);
  for (const std::uint32_t reference : part.wideGapReferences) table_.wideGapReferences.add(base + reference);
  table_.wideGapSlots.append(part.wideGapSlots.span());
  table_.targets.append(part.targets.span());
  table_.slotGaps.append(part.slotGaps.span());
}

}  // namespace gcdump
