// One bit for each word of the arena, set where an object starts.
#pragma once

#include <cstring>
#include <memory>

#include "gc/engines/common/arena.hpp"

namespace gcdump::engines {

class Bitmap {
 public:
  /// The bytes of the heap that one word of bits stands for.
  static constexpr std::size_t kWordSpan = 64 * kWord;

  explicit Bitmap(const Arena& arena)
      : storage_(std::make_unique<Reservation>(arena.size() / 64)),
        origin_(arena.base()),
        words_(storage_->as<std::uint64_t>()) {}

  [[nodiscard]] bool open(std::byte* first, std::size_t size) const {
    return storage_->open((first - origin_) / 64, size / 64);
  }

  bool test(Ref object) const { return (loadShared(wordOf(object)) & bitOf(object)) != 0; }

  /// These two are for a thread that alone writes near the object. Others may read.
  void set(Ref object) const { storeShared(wordOf(object), wordOf(object) | bitOf(object)); }
  void clear(Ref object) const { storeShared(wordOf(object), wordOf(object) & ~bitOf(object)); }

  /// Returns whether this call set the bit.
  bool claim(Ref object, bool isShared) const {
    std::uint64_t& word = wordOf(object);
    const std::uint64_t bit = bitOf(object);
    const std::uint64_t before = loadShared(word);
    if ((before & bit) != 0) return false;
    if (isShared) return (std::atomic_ref(word).fetch_or(bit) & bit) == 0;
    storeShared(word, before | bit);
    return true;
  }

  /// How many objects start before this one within its kWordSpan.
  unsigned rankInWord(Ref object) const { return std::popcount(wordOf(object) & (bitOf(object) - 1)); }

  // These three take whole regions.
  void clearRange(std::byte* first, std::size_t size) const { std::memset(&wordOf(first), 0, size / 64); }
  void copyRange(const Bitmap& source, std::byte* first, std::size_t size) const {
    std::memcpy(&wordOf(first), &source.wordOf(first), size / 64);
  }
  void discardRange(std::byte* first, std::size_t size) const {
    discardPages(reinterpret_cast<std::byte*>(&wordOf(first)), size / 64);
  }

  /// The first object in `[from, end)`, or null.
  Ref next(std::byte* from, const std::byte* end) const {
    if (from >= end) return nullptr;
    std::byte* span = spanOf(from);
    std::uint64_t bits = loadShared(wordOf(from)) & ~(bitOf(from) - 1);
    while (bits == 0) {
      span += kWordSpan;
      if (span >= end) return nullptr;
      bits = loadShared(wordOf(span));
    }
    Ref object = span + std::countr_zero(bits) * kWord;
    return object < end ? object : nullptr;
  }

  /// The last object at or before `address` in the same region, or null.
  Ref previous(std::byte* address) const {
    std::byte* span = spanOf(address);
    std::uint64_t bits = loadShared(wordOf(address)) & (bitOf(address) | (bitOf(address) - 1));
    while (bits == 0) {
      if (addressOf(span) % kRegionSize == 0) return nullptr;
      span -= kWordSpan;
      bits = loadShared(wordOf(span));
    }
    return span + (63 - std::countl_zero(bits)) * kWord;
  }

  /// Visits the objects that start in `[from, end)`, in order.
  template <class Visit>
  void forEach(std::byte* from, const std::byte* end, Visit&& visit) const {
    std::uint64_t mask = ~(bitOf(from) - 1);
    for (std::byte* span = spanOf(from); span < end; span += kWordSpan, mask = ~std::uint64_t{0}) {
      for (std::uint64_t bits = loadShared(wordOf(span)) & mask; bits != 0; bits &= bits - 1) {
        Ref object = span + std::countr_zero(bits) * kWord;
        if (object >= end) return;
        visit(object);
      }
    }
  }

 private:
  static std::uint64_t bitOf(const std::byte* address) {
    return std::uint64_t{1} << (addressOf(address) / kWord % 64);
  }
  static std::byte* spanOf(std::byte* address) { return address - addressOf(address) % kWordSpan; }
  std::uint64_t& wordOf(const std::byte* address) const {
    return words_[static_cast<std::size_t>(address - origin_) / kWordSpan];
  }

  std::unique_ptr<Reservation> storage_;
  std::byte* origin_;
  std::uint64_t* words_;
};

}  // namespace gcdump::engines
