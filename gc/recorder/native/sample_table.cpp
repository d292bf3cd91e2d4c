#include "gc/recorder/native/sample_table.hpp"

namespace gcdump {

void SampleTable::add(Address address, const NativeAllocation& sample) {
  // A library that is not hooked may have freed an earlier allocation at this address.
  forget(address);
  if (slotsTaken_ >= kCapacity) mergeTwo();
  std::atomic<std::uint64_t>& bucket = buckets_[bucketOf(address)];
  int lane = 0;
  for (const std::uint64_t lanes = bucket; lane < kLanes && (lanes >> lane * kLaneBits & kLaneMask) != 0;)
    ++lane;
  if (lane == kLanes) return;

  if (slotsTaken_ >= slotsTouched_ && slotsTouched_ < kCapacity) lastVacated_ = slotsTouched_++;
  const std::size_t first = lastVacated_;
  const std::size_t count = slotsTouched_;
  for (std::size_t step = 0; step < count; ++step) {
    const std::size_t slot = (first + step) % count;
    if (keys_[slot] != kVacant) continue;
    ++slotsTaken_;
    samples_[slot] = sample;
    keys_[slot].store(~raw(address), std::memory_order_release);
    bucket |= (slot + 1) << lane * kLaneBits;
    ++lanesTaken_[bucketOf(address)];
    return;
  }
}

void SampleTable::forgetSlowly(Address address) {
  for (std::uint64_t lanes = buckets_[bucketOf(address)]; lanes != 0; lanes >>= kLaneBits) {
    const std::size_t number = lanes & kLaneMask;
    if (number != 0 && keys_[number - 1].load(std::memory_order_relaxed) == ~raw(address))
      remove(number - 1, address);
  }
}

bool SampleTable::remove(std::size_t slot, Address address) {
  if (std::uint64_t key = ~raw(address); !keys_[slot].compare_exchange_strong(key, kLeaving)) return false;
  std::atomic<std::uint64_t>& bucket = buckets_[bucketOf(address)];
  for (int shift = 0; shift < kLanes * kLaneBits; shift += kLaneBits) {
    if ((bucket >> shift & kLaneMask) == slot + 1) bucket &= ~(kLaneMask << shift);
  }
  --lanesTaken_[bucketOf(address)];
  keys_[slot].store(kVacant, std::memory_order_release);
  lastVacated_.store(slot, std::memory_order_relaxed);
  --slotsTaken_;
  return true;
}

// One of two takes the weight of both, with a chance in proportion to its own. So every sum of weights keeps
// its expected value. Choosing light ones keeps the spread small.
void SampleTable::mergeTwo() {
  constexpr int kCandidates = 8;
  const auto lightOne = [&](std::size_t half) {
    std::size_t best = nextRandom() % (kCapacity / 2) * 2 + half;
    for (int tried = 1; tried < kCandidates; ++tried) {
      const std::size_t slot = nextRandom() % (kCapacity / 2) * 2 + half;
      if (samples_[slot].weight < samples_[best].weight) best = slot;
    }
    return best;
  };
  std::size_t kept = lightOne(0);
  std::size_t dropped = lightOne(1);
  const std::uint64_t both = samples_[kept].weight + samples_[dropped].weight;
  if (both == 0) return;
  if (nextRandom() % both >= samples_[kept].weight) std::swap(kept, dropped);
  const std::uint64_t key = keys_[dropped];
  if (key > kLeaving && remove(dropped, Address{~key})) samples_[kept].weight = both;
}

std::uint64_t SampleTable::nextRandom() {
  random_ = random_ * 6364136223846793005 + 1442695040888963407;
  return random_ >> 16;
}

}  // namespace gcdump
