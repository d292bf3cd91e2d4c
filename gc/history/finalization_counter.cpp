#include "gc/history/finalization_counter.hpp"

#include <atomic>

namespace gcdump {
namespace {

/// GC.SuppressFinalize sets a bit in the header word before the object.
bool isFinalizerSuppressed(const gcapi::Object* object) {
  constexpr std::uint32_t kFinalizerRunBit = 0x4000'0000;
  return (reinterpret_cast<const std::uint32_t*>(object)[-1] & kFinalizerRunBit) != 0;
}

}  // namespace

FinalizationCounter::Counts& FinalizationCounter::Shard::countsOf(const TypeLandmark& type) {
  constexpr std::size_t kTypesBetweenPrunings = 256;
  if (byType.size() >= pruneAt) {
    std::erase_if(byType, [](const auto& entry) { return !entry.second.type.stillStands(); });
    pruneAt = 2 * byType.size() + kTypesBetweenPrunings;
  }
  Counts& counts = byType[type.methodTable];
  if (counts.type != type) counts = {type};
  return counts;
}

void FinalizationCounter::Shard::countTyped() {
  // An object gets its type only after the allocator returns. Until then that word is zero.
  for (std::size_t index = untyped.size(); index-- > 0;) {
    const auto type = TypeLandmark::of(untyped[index]);
    if (type.isNull()) continue;
    untyped[index] = untyped.back();
    untyped.pop_back();
    ++countsOf(type).allocated;
  }
}

FinalizationCounter::Shard& FinalizationCounter::ownShard() {
  static std::atomic<std::size_t> threadsSeen = 0;
  thread_local const std::size_t number = threadsSeen++;
  return shards_[number % shards_.size()];
}

void FinalizationCounter::allocated(const gcapi::Object* object) {
  Shard& shard = ownShard();
  const std::lock_guard lock(shard.mutex);
  shard.countTyped();
  shard.untyped.push_back(object);
}

void FinalizationCounter::finalizing(const gcapi::Object* object) {
  if (isFinalizerSuppressed(object)) return;
  Shard& shard = ownShard();
  const std::lock_guard lock(shard.mutex);
  ++shard.countsOf(TypeLandmark::of(object)).finalized;
}

void FinalizationCounter::suspended() {
  for (Shard& shard : shards_) {
    try {
      shard.countTyped();
    } catch (const std::bad_alloc&) {
      // A count is lost, which is better than an address kept while its object moves.
    }
    shard.untyped.clear();
  }
}

std::vector<FinalizationCounter::Counts> FinalizationCounter::counts() const {
  std::vector<Counts> all;
  for (const Shard& shard : shards_) {
    for (const auto& entry : shard.byType) all.push_back(entry.second);
  }
  return all;
}

}  // namespace gcdump
