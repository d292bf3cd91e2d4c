// From an address to the object that starts there, in one look-up: a bitmap of object starts with ranks.
#pragma once

#include <atomic>
#include <bit>

#include "dumpfmt/clr/method_table.hpp"

namespace gcdump {

/// Costs 1/32 of the heap's size.
class ObjectIndex {
 public:
  /// No address of a region may reach it.
  static constexpr Address kAddressLimit{std::uint64_t{1} << 47};
  static constexpr std::uint64_t kBytesPerWord = 32 * kPointerSize;

  struct Word {
    std::uint32_t starts;
    std::uint32_t rank;  ///< The number of objects before this word. Only set where `starts` is not 0.
  };

  /// Marks the objects of one range, in ascending order. Each range may have its own thread.
  class Marker {
   public:
    Marker(ObjectIndex& index, const MemoryRange& range)
        : index_(index), first_(&index.wordAt(range.start)), last_(&index.wordAt(range.end() - 1)) {}

    void mark(Address object) {
      // Only a range's outer words can be shared with its neighbours.
      Word& word = index_.wordAt(object);
      if (&word == first_ || &word == last_) [[unlikely]] {
        std::atomic_ref(word.starts).fetch_or(bitOf(object), std::memory_order_relaxed);
      } else {
        word.starts |= bitOf(object);
      }
    }

   private:
    ObjectIndex& index_;
    const Word* first_;
    const Word* last_;
  };

  /// The ranges must be ascending, disjoint and not empty.
  explicit ObjectIndex(std::span<const MemoryRange> ranges);
  /// Call it once all objects are marked.
  void rank();

  /// kNone unless an object starts at `address`, which may be anything.
  ObjectId find(Address address) const {
    const Word word = words_[placeOf(address)];
    const std::uint32_t bit = bitOf(address);
    if ((word.starts & bit) == 0 || raw(address) % kPointerSize != 0) return kNone<ObjectId>;
    return ObjectId{word.rank + std::popcount(word.starts & (bit - 1))};
  }
  /// GCC drops calls to a function that only prefetches, unless it is inlined first.
  [[gnu::always_inline]] void prefetch(Address address) const {
    __builtin_prefetch(&words_[placeOf(address)]);
  }

  /// Calls `visit(Address)` for each object that starts in `[start, end)`.
  template <class Visit>
  void visitObjects(Address start, Address end, Visit&& visit) const {
    for (Address base = start - raw(start) % kBytesPerWord; base < end; base = base + kBytesPerWord) {
      for (std::uint32_t starts = words_[placeOf(base)].starts; starts != 0; starts &= starts - 1) {
        const Address object = base + std::uint64_t{kPointerSize} * std::countr_zero(starts);
        if (object >= start && object < end) visit(object);
      }
    }
  }

 private:
  static constexpr int kGranuleBits = 20;
  static constexpr std::uint64_t kWordsPerGranule = (std::uint64_t{1} << kGranuleBits) / kBytesPerWord;

  static std::uint32_t bitOf(Address address) { return 1U << raw(address) / kPointerSize % 32; }
  std::size_t placeOf(Address address) const {
    const std::size_t granule =
        std::min((raw(address) >> kGranuleBits) - firstGranule_, granules_.size() - 1);
    return granules_[granule] * kWordsPerGranule + raw(address) / kBytesPerWord % kWordsPerGranule;
  }
  Word& wordAt(Address address) { return words_[placeOf(address)]; }

  std::uint64_t firstGranule_ = 0;
  /// Where each granule of the address space has its words. Those without a region share the first, empty
  /// ones, and so does the last entry, which stands for all addresses out of range.
  Column<std::uint32_t> granules_;
  Column<Word> words_;
};

}  // namespace gcdump
