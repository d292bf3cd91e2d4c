// From an address to the object that starts there, in one look-up: a bitmap of object starts with ranks.
#pragma once

#include <atomic>
#include <bit>
#include <optional>

#include "dumpfmt/clr/method_table.hpp"

namespace gcdump {

class ObjectIndex {
  /// A bit for each of 48 addresses. Above those, where any is set: how many objects of its granule lie
  /// before it. A granule is a megabyte of the address space, which holds fewer than 65,536.
  using Word = std::uint64_t;
  static constexpr int kStartsPerWord = 48;

  struct Place {
    std::uint32_t granule;  ///< Among those that have words.
    std::uint32_t word;     ///< Within it.
    std::uint32_t bit;
  };

 public:
  /// No address of a region may reach it. Arm64 has one bit more than x64.
  static constexpr Address kAddressLimit{std::uint64_t{1} << 48};
  /// The index takes one byte for this many of the heap, and none for the inside of a large object.
  static constexpr std::uint64_t kHeapBytesPerByte = kStartsPerWord * kPointerSize / sizeof(Word);

  /// Marks the objects of one range, in ascending order. Each range may have its own thread.
  class Marker {
   public:
    Marker(ObjectIndex& index, const MemoryRange& range)
        : index_(index),
          first_(offsetOf(index.placeOf(range.start))),
          last_(offsetOf(index.placeOf(range.end() - 1))) {}

    void mark(Address object) {
      const Place place = index_.placeOf(object);
      const std::size_t offset = offsetOf(place);
      // Only a range's outer words can be shared with its neighbours.
      if (offset == first_ || offset == last_) [[unlikely]] {
        std::atomic_ref(index_.words_[offset]).fetch_or(Word{1} << place.bit, std::memory_order_relaxed);
      } else {
        index_.words_[offset] |= Word{1} << place.bit;
      }
    }

   private:
    ObjectIndex& index_;
    std::size_t first_;
    std::size_t last_;
  };

  /// The ranges must be ascending, disjoint and not empty.
  explicit ObjectIndex(std::span<const MemoryRange> ranges);
  /// Call it once all objects are marked.
  void rank();

  /// kNone unless an object starts at `address`, which may be anything.
  ObjectId find(Address address) const {
    const Place place = placeOf(address);
    const Word word = words_[offsetOf(place)];
    const Word bit = Word{1} << place.bit;
    if ((word & bit) == 0 || raw(address) % kPointerSize != 0) return kNone<ObjectId>;
    return makeId<ObjectId>(granuleRanks_[place.granule] + (word >> kStartsPerWord) +
                            std::popcount(word & (bit - 1)));
  }
  /// GCC drops calls to a function that only prefetches, unless it is inlined first.
  [[gnu::always_inline]] void prefetch(Address address) const {
    __builtin_prefetch(&words_[offsetOf(placeOf(address))]);
  }

  /// Calls `visit(Address)` for each object that starts in `[start, end)`.
  template <class Visit>
  void visitObjects(Address start, Address end, Visit&& visit) const {
    for (Address next = start; next < end;) {
      const Place place = placeOf(next);
      const Address base = baseOf(next, place);
      for (Word starts = words_[offsetOf(place)] & kStarts; starts != 0; starts &= starts - 1) {
        const Address object = base + std::uint64_t{kPointerSize} * std::countr_zero(starts);
        if (object >= start && object < end) visit(object);
      }
      // A granule's last word is short.
      next = std::min(base + kBytesPerWord, Address{(raw(base) | (kGranuleSize - 1)) + 1});
    }
  }
  /// The last object that starts in `[start, end)`. For after `rank`. It crosses a megabyte without objects
  /// in one step.
  std::optional<Address> lastObjectIn(Address start, Address end) const;

 private:
  static constexpr int kGranuleBits = 20;
  static constexpr std::uint64_t kGranuleSize = std::uint64_t{1} << kGranuleBits;
  static constexpr std::uint64_t kBytesPerWord = std::uint64_t{kStartsPerWord} * kPointerSize;
  static constexpr std::uint64_t kWordsPerGranule = (kGranuleSize + kBytesPerWord - 1) / kBytesPerWord;
  static constexpr Word kStarts = (Word{1} << kStartsPerWord) - 1;

  Place placeOf(Address address) const {
    const std::size_t granule =
        std::min((raw(address) >> kGranuleBits) - firstGranule_, granules_.size() - 1);
    const auto slot = static_cast<std::uint32_t>(raw(address) % kGranuleSize / kPointerSize);
    return {granules_[granule], slot / kStartsPerWord, slot % kStartsPerWord};
  }
  static std::size_t offsetOf(Place place) { return place.granule * kWordsPerGranule + place.word; }
  /// The address for the lowest bit of the word that `address` has its place in.
  static Address baseOf(Address address, Place place) {
    return address - raw(address) % kGranuleSize + place.word * kBytesPerWord;
  }

  std::uint64_t firstGranule_ = 0;
  /// Where each granule of the address space has its words. Those without a region share the first, empty
  /// ones, and so does the last entry, which stands for all addresses out of range.
  Column<std::uint32_t> granules_;
  /// The number of objects before each granule that has words, and then of all.
  Column<std::uint32_t> granuleRanks_;
  Column<Word> words_;
};

}  // namespace gcdump
