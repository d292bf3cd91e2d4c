#include "gc/engines/common/handle_table.hpp"

namespace gcdump::engines {
namespace {

constexpr std::uint32_t kNoHandle = UINT32_MAX;
constexpr std::size_t kHandlesOpenedAtOnce = 64 * kKiB;

}  // namespace

HandleTable::HandleTable()
    : objects_(kCapacity * kWord),
      extras_(kCapacity * kWord),
      links_(kCapacity * sizeof(std::uint32_t)),
      types_(kCapacity / kBlockSize),
      ages_(kCapacity / kBlockSize) {
  types_.openAll();
  ages_.openAll();
  firstFree_.fill(kNoHandle);
}

bool HandleTable::addBlock(HandleType type) {
  const std::size_t first = blockCount_ * kBlockSize;
  if (first % kHandlesOpenedAtOnce == 0) {
    for (const Reservation* column : {&objects_, &extras_, &links_}) {
      const std::size_t width = column->size() / kCapacity;
      if (!column->open(first * width, kHandlesOpenedAtOnce * width)) return false;
    }
  }
  for (std::size_t index = first; index < first + kBlockSize; ++index) nextFree(index) = index + 1;
  nextFree(first + kBlockSize - 1) = kNoHandle;
  firstFree_[static_cast<std::size_t>(type)] = first;
  types_.as<std::uint8_t>()[blockCount_] = static_cast<std::uint8_t>(type);
  ++blockCount_;
  return true;
}

Ref* HandleTable::create(HandleType type, Ref object, void* extra) {
  const std::lock_guard lock(mutex_);
  std::uint32_t& firstFree = firstFree_[static_cast<std::size_t>(type)];
  if (firstFree == kNoHandle && !addBlock(type)) return nullptr;
  Ref* handle = objects_.as<Ref>() + firstFree;
  firstFree = nextFree(firstFree);
  storeShared(extraOf(handle), static_cast<Ref>(extra));
  storeShared(*handle, object);
  if (object != nullptr) noteStore(handle);
  return handle;
}

void HandleTable::destroy(Ref* handle) {
  storeShared(*handle, nullptr);
  const std::lock_guard lock(mutex_);
  std::uint32_t& firstFree = firstFree_[static_cast<std::size_t>(typeOf(handle))];
  nextFree(indexOf(handle)) = firstFree;
  firstFree = indexOf(handle);
}

HandleTable::BlocksByType HandleTable::blocksUpTo(unsigned generation) const {
  BlocksByType blocks;
  const Block count = blockCount();
  for (Block block = 0; block < count; ++block) {
    if (youngest(block) <= generation) blocks[static_cast<std::size_t>(typeOf(block))].push_back(block);
  }
  return blocks;
}

}  // namespace gcdump::engines
