// The heap's address range, with the tables that the runtime's write barrier keeps over it.
#pragma once

#include <bit>

#include "gc/engines/common/reservation.hpp"

namespace gcdump::engines {

inline constexpr unsigned kRegionShift = 20;
inline constexpr std::size_t kRegionSize = std::size_t{1} << kRegionShift;

/// The arena is cut into one lane of equal size for each kind of allocation.
enum class Lane : unsigned { Small, Large, Pinned };
inline constexpr unsigned kLaneCount = 3;

/// When a store makes an object refer to one in a region of a younger generation, the barrier sets the bit
/// of the slot's card and the byte of its bundle. While writes are watched, it also marks the slot's page.
class Arena {
 public:
  static constexpr unsigned kCardShift = 8;
  static constexpr unsigned kCardByteShift = 11;
  static constexpr unsigned kBundleShift = 21;
  static constexpr unsigned kWatchShift = 12;

  explicit Arena(std::size_t laneSize);

  const Reservation& memory() const { return memory_; }
  std::byte* base() const { return memory_.base(); }
  std::size_t size() const { return memory_.size(); }
  std::size_t laneSize() const { return laneSize_; }
  std::byte* startOf(Lane lane) const { return base() + static_cast<unsigned>(lane) * laneSize_; }
  std::size_t offsetOf(const void* address) const { return addressOf(address) - addressOf(base()); }
  bool contains(const void* address) const { return offsetOf(address) < size(); }
  bool isSmall(const void* address) const { return offsetOf(address) < laneSize_; }
  Lane laneOf(const void* address) const { return static_cast<Lane>(offsetOf(address) / laneSize_); }

  std::size_t regionCount() const { return size() >> kRegionShift; }
  std::size_t regionIndex(const void* address) const { return offsetOf(address) >> kRegionShift; }
  std::byte* regionStart(std::size_t index) const { return base() + (index << kRegionShift); }

  /// What the barrier takes the region's generation to be. It starts as 0, which sets no card.
  std::uint8_t& generationAt(const void* address) const {
    return generations_.as<std::uint8_t>()[regionIndex(address)];
  }

  /// The barrier ignores references to anything outside `[ephemeralLow, ephemeralHigh)`.
  void installBarrier(gcapi::ExecutionEngine& runtime, std::byte* ephemeralLow,
                      std::byte* ephemeralHigh) const;
  /// The runtime must be suspended.
  void startWatchingWrites(gcapi::ExecutionEngine& runtime) const;
  static void stopWatchingWrites(gcapi::ExecutionEngine& runtime);

  void setCard(const void* slot) const {
    const std::size_t card = offsetOf(slot) >> kCardShift;
    std::uint64_t& word = cards_.as<std::uint64_t>()[card / 64];
    const std::uint64_t bit = std::uint64_t{1} << (card % 64);
    if ((loadShared(word) & bit) == 0) std::atomic_ref(word).fetch_or(bit);
    if (loadShared(bundleAt(slot)) == 0) storeShared(bundleAt(slot), 0xFF);
  }
  bool isCardSet(const void* slot) const;
  void clearCards(std::size_t region) const;
  std::uint8_t& bundleAt(const void* address) const {
    return bundles_.as<std::uint8_t>()[offsetOf(address) >> kBundleShift];
  }

  /// Clears a region's cards, and calls `visit(low, high)` for each run of those that were set.
  template <class Visit>
  void takeDirtyCards(std::size_t region, Visit&& visit) const {
    std::uint64_t* words = cards_.as<std::uint64_t>() + region * kCardWordsPerRegion;
    for (std::size_t index = 0; index < kCardWordsPerRegion; ++index) {
      if (loadShared(words[index]) == 0) continue;
      std::byte* origin = regionStart(region) + ((index * 64) << kCardShift);
      for (std::uint64_t bits = std::atomic_ref(words[index]).exchange(0); bits != 0;) {
        const int first = std::countr_zero(bits);
        const int end = first + std::countr_one(bits >> first);
        visit(origin + (first << kCardShift), origin + (end << kCardShift));
        bits = end == 64 ? 0 : bits >> end << end;
      }
    }
  }

  /// Not zero once a reference has been stored in the page.
  std::uint8_t& watchAt(const void* address) const {
    return watch_.as<std::uint8_t>()[offsetOf(address) >> kWatchShift];
  }

 private:
  static constexpr std::size_t kCardWordsPerRegion = (kRegionSize >> kCardShift) / 64;

  std::uint8_t* biased(const Reservation& table, unsigned shift) const;

  std::size_t laneSize_;
  Reservation memory_;
  Reservation cards_;
  Reservation bundles_;
  Reservation watch_;
  Reservation generations_;
};

}  // namespace gcdump::engines
