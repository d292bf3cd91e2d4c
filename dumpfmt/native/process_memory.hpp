// Reads words out of memory of which much may never have been touched.
#pragma once

#include "dumpfmt/clr/memory.hpp"
#include "dumpfmt/native/page_map.hpp"

namespace gcdump::native {

inline constexpr std::uint64_t kWord = sizeof(Address);

/// For any number of threads.
class ProcessMemory {
 public:
  /// With `pages`, `memory` is the calling process's own, where reading an untouched page costs a fault. Both
  /// must outlive this.
  explicit ProcessMemory(const Memory& memory, const PageMap* pages = nullptr)
      : memory_(memory), pages_(pages) {}

  const Memory& memory() const { return memory_; }
  std::uint64_t word(Address address) const { return memory_.read<std::uint64_t>(address); }
  Address pointer(Address address) const { return memory_.pointer(address); }
  bool has(Address address) const { return !memory_.from(address).empty(); }
  /// A heap's bounds, without what a process that reads itself has added since it listed its memory.
  Extent asListed(Extent heap) const {
    return pages_ != nullptr ? heap.within({heap.start, heap.start + memory_.from(heap.start).size()}) : heap;
  }

  /// Visits the parts of a private mapping that are at hand and may have been written to.
  void visitWritten(Extent extent, const std::function<void(const MemoryRange&)>& visitor) const {
    if (pages_ == nullptr) return visitAtHand(extent, visitor);
    pages_->visit(extent, PageMap::Pages::Touched, [&](Extent part) { visitAtHand(part, visitor); });
  }

  void visitAtHand(Extent extent, const std::function<void(const MemoryRange&)>& visitor) const {
    auto range = std::ranges::upper_bound(memory_.ranges(), extent.start, {}, &MemoryRange::end);
    for (; range != memory_.ranges().end() && range->start < extent.end; ++range) {
      const Extent part = extent.within({range->start, range->end()});
      visitor({part.start, range->bytes.subspan(part.start - range->start, part.size())});
    }
  }

  /// Calls `visit(Address)` with the value of each word of `bytes`.
  template <class Visit>
  static void visitWords(Bytes bytes, const Visit& visit) {
    for (std::size_t offset = 0; offset + kWord <= bytes.size(); offset += kWord) {
      Address value;
      std::memcpy(&value, bytes.data() + offset, kWord);
      visit(value);
    }
  }

  /// The same for private memory. It may pass over words that are zero.
  template <class Visit>
  void visitWords(Extent extent, const Visit& visit) const {
    constexpr std::uint64_t kWorthAsking = 4 * kPage;
    const Bytes small = extent.size() < kWorthAsking ? memory_.view(extent.start, extent.size()) : Bytes{};
    if (!small.empty()) return visitWords(small, visit);
    visitWritten(extent, [&](const MemoryRange& part) { visitWords(part.bytes, visit); });
  }

 private:
  const Memory& memory_;
  const PageMap* pages_;
};

}  // namespace gcdump::native
