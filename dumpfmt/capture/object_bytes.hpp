#pragma once

#include <cstring>

#include "dumpfmt/clr/method_table.hpp"

namespace gcdump {

/// An object in memory that the walk has already found readable. A core's bytes need not be aligned.
class ObjectBytes {
 public:
  explicit ObjectBytes(const std::byte* start) : start_(start) {}

  /// During a collection the pointer's low bits are the mark and the pin.
  static Address unmarked(Address methodTable) { return Address{raw(methodTable) & ~std::uint64_t{7}}; }
  Address methodTable() const { return unmarked(load<Address>(0)); }
  /// Means nothing but in an array or a string.
  std::uint32_t length() const { return field<std::uint32_t>(0); }
  Bytes characters() const { return {start_ + kPointerSize + 4, std::size_t{length()} * 2}; }

  /// `offset` counts as Field::offset does.
  template <class T>
  T field(std::uint64_t offset) const {
    return load<T>(kPointerSize + offset);
  }

 private:
  template <class T>
  T load(std::uint64_t offset) const {
    T value;
    std::memcpy(&value, start_ + offset, sizeof value);
    return value;
  }

  const std::byte* start_;
};

}  // namespace gcdump
