#include "gc/recorder/history/finalization_counter.hpp"

#include "gc/interface/engine.hpp"

namespace gcdump {
namespace {

/// GC.SuppressFinalize sets a bit in the header word before the object.
bool isFinalizerSuppressed(const gcapi::Object* object) {
  constexpr std::uint32_t kFinalizerRunBit = 0x4000'0000;
  return (reinterpret_cast<const std::uint32_t*>(object)[-1] & kFinalizerRunBit) != 0;
}

}  // namespace

FinalizationCounter::Counts& FinalizationCounter::Ledger::countsOf(const gcapi::Object* object) {
  constexpr std::size_t kTypesBetweenPrunings = 256;
  if (latest != nullptr && latest->type.methodTable == methodTableOf(object)) return *latest;
  latest = nullptr;
  if (byType.size() >= pruneAt) {
    std::erase_if(byType, [](const auto& entry) { return !entry.second.type.stillStands(); });
    pruneAt = 2 * byType.size() + kTypesBetweenPrunings;
  }
  const auto type = TypeLandmark::of(object);
  latest = &byType[type.methodTable];
  if (latest->type != type) *latest = {type};
  return *latest;
}

void FinalizationCounter::Ledger::add(const gcapi::Object* object) {
  countTyped();
  untyped.push_back(object);
}

void FinalizationCounter::Ledger::countTyped() {
  for (std::size_t index = untyped.size(); index-- > 0;) {
    const gcapi::Object* object = untyped[index];
    if (methodTableOf(object) == Address{}) continue;
    untyped[index] = untyped.back();
    untyped.pop_back();
    ++countsOf(object).allocated;
  }
}

void FinalizationCounter::allocated(const gcapi::Object* object, const void* thread) {
  constexpr std::uint64_t kGoldenRatio = 0x9e37'79b9'7f4a'7c15;
  Ledger& ledger = ledgers_[raw(toAddress(thread)) * kGoldenRatio >> (64 - kOwnedBits)];
  const void* owner = ledger.owner.load(std::memory_order_relaxed);
  if (owner == thread || (owner == nullptr && ledger.owner.compare_exchange_strong(owner, thread))) {
    ledger.add(object);
  } else {
    const std::lock_guard lock(sharedMutex_);
    ledgers_[kSharedLedger].add(object);
  }
}

void FinalizationCounter::finalizing(const gcapi::Object* object) {
  if (!isFinalizerSuppressed(object)) ++ledgers_[kFinalizerLedger].countsOf(object).finalized;
}

void FinalizationCounter::suspended() {
  for (Ledger& ledger : ledgers_) {
    try {
      ledger.countTyped();
    } catch (const std::bad_alloc&) {
      // A count is lost, which is better than an address kept while its object moves.
    }
    ledger.untyped.clear();
    ledger.latest = nullptr;
    ledger.owner.store(nullptr, std::memory_order_relaxed);
  }
}

std::vector<FinalizationCounter::Counts> FinalizationCounter::counts() const {
  std::vector<Counts> all;
  for (const Ledger& ledger : ledgers_) {
    for (const auto& entry : ledger.byType) all.push_back(entry.second);
  }
  return all;
}

}  // namespace gcdump
