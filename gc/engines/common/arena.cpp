#include "gc/engines/common/arena.hpp"

#include <cstring>

namespace gcdump::engines {

Arena::Arena(std::size_t laneSize)
    : laneSize_(alignUp(laneSize, Reservation::kAlignment)),
      memory_(laneSize_ * kLaneCount),
      cards_(size() >> kCardByteShift),
      bundles_(size() >> kBundleShift),
      watch_(size() >> kWatchShift),
      generations_(regionCount()) {
  for (const Reservation* table : {&cards_, &bundles_, &watch_, &generations_}) table->openAll();
}

std::uint8_t* Arena::biased(const Reservation& table, unsigned shift) const {
  return reinterpret_cast<std::uint8_t*>(addressOf(table.base()) - (addressOf(base()) >> shift));
}

void Arena::installBarrier(gcapi::ExecutionEngine& runtime, std::byte* ephemeralLow,
                           std::byte* ephemeralHigh) const {
  gcapi::BarrierParameters parameters{
      .operation = gcapi::BarrierOperation::Initialize,
      .isRuntimeSuspended = true,
      .cardTable = biased(cards_, kCardByteShift),
      .cardBundleTable = biased(bundles_, kBundleShift),
      .lowestAddress = base(),
      .highestAddress = base() + size(),
      .ephemeralLow = ephemeralLow,
      .ephemeralHigh = ephemeralHigh,
      .regionGenerations = biased(generations_, kRegionShift),
      .regionShift = kRegionShift,
      .usesBitwiseCards = true,
  };
  runtime.updateWriteBarrier(&parameters);
}

void Arena::startWatchingWrites(gcapi::ExecutionEngine& runtime) const {
  gcapi::BarrierParameters parameters{.operation = gcapi::BarrierOperation::StartWriteWatch,
                                      .isRuntimeSuspended = true,
                                      .writeWatchTable = biased(watch_, kWatchShift)};
  runtime.updateWriteBarrier(&parameters);
}

void Arena::stopWatchingWrites(gcapi::ExecutionEngine& runtime) {
  gcapi::BarrierParameters parameters{.operation = gcapi::BarrierOperation::StopWriteWatch,
                                      .isRuntimeSuspended = true};
  runtime.updateWriteBarrier(&parameters);
}

bool Arena::isCardSet(const void* slot) const {
  const std::size_t card = offsetOf(slot) >> kCardShift;
  return (cards_.as<std::uint64_t>()[card / 64] >> (card % 64) & 1) != 0 && bundleAt(slot) != 0;
}

void Arena::clearCards(std::size_t region) const {
  std::memset(cards_.as<std::uint64_t>() + region * kCardWordsPerRegion, 0, kCardWordsPerRegion * kWord);
}

}  // namespace gcdump::engines
