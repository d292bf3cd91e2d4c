// The memory of the process being dumped. No address, however wrong, makes a read fault.
#pragma once

#include <array>
#include <cstring>
#include <string>
#include <vector>

#include "dumpfmt/base/column.hpp"

namespace gcdump {

struct MemoryRange {
  Address start{};
  Bytes bytes;  ///< Owned by whoever made the range.

  Address end() const { return start + bytes.size(); }
};

/// Read-only, so any number of threads may use it.
class Memory {
 public:
  Memory() = default;
  /// Where ranges overlap, the one listed first wins. Neighbours whose bytes also touch are joined.
  explicit Memory(const std::vector<MemoryRange>& ranges);
  /// What the calling process has mapped readable now. For a forked child, in which nothing else unmaps.
  static Memory ofThisProcess();

  /// The bytes from `address` to the end of its range; empty outside every range.
  Bytes from(Address address) const;
  /// Empty unless one range holds all of it.
  Bytes view(Address address, std::uint64_t size) const;
  /// Up to `size` bytes, ending at the first that is missing. If they span ranges, `copies` gets to own them.
  Bytes gather(Address address, std::uint64_t size, std::vector<Column<std::byte>>& copies) const;
  /// Copies across ranges and leaves what is missing untouched. Returns the number of bytes found.
  std::uint64_t copy(Address address, std::span<std::byte> into) const;

  /// Bytes that are missing read as zero, so a chain of pointers ends in null.
  template <class T>
  T read(Address address) const {
    T value{};
    if (const Bytes rest = from(address); rest.size() >= sizeof value) {
      std::memcpy(&value, rest.data(), sizeof value);
    } else {
      copy(address, std::as_writable_bytes(std::span(&value, 1)));
    }
    return value;
  }
  Address pointer(Address address) const { return read<Address>(address); }
  /// Stops at the first item that is missing, so a wild count costs no more than the memory at hand.
  template <class T>
  std::vector<T> array(Address address, std::uint32_t count) const {
    std::vector<T> items(extent(address, std::uint64_t{count} * sizeof(T)) / sizeof(T));
    copy(address, std::as_writable_bytes(std::span(items)));
    return items;
  }
  /// Zero-terminated text as UTF-8, cut at a length that no name or path reaches.
  std::string utf8(Address address) const;
  std::string utf16(Address address) const;

  /// The parts of `[start, end)` that are there, ascending.
  std::vector<MemoryRange> within(Address start, Address end) const;
  /// Ascending and disjoint.
  const std::vector<MemoryRange>& ranges() const { return ranges_; }

 private:
  /// How many of `size` bytes come before the first that is missing.
  std::uint64_t extent(Address address, std::uint64_t size) const;

  std::vector<MemoryRange> ranges_;
  /// By a hash of the page, the range that had it last. A runtime has thousands of mappings to search.
  mutable std::array<std::uint32_t, 4096> hints_{};
};

}  // namespace gcdump
