#pragma once

#include <algorithm>

#include "dumpfmt/base/ids.hpp"

namespace gcdump::native {

inline constexpr std::uint64_t kPage = 4096;

/// The addresses `[start, end)`.
struct Extent {
  Address start{};
  Address end{};

  bool isEmpty() const { return start >= end; }
  std::uint64_t size() const { return isEmpty() ? 0 : end - start; }
  bool contains(Address address) const { return start <= address && address < end; }
  Extent within(Extent outer) const { return {std::max(start, outer.start), std::min(end, outer.end)}; }
};

inline Address alignDown(Address address, std::uint64_t unit) {
  return address - raw(address) % unit;
}

inline Address alignUp(Address address, std::uint64_t unit) {
  return alignDown(address + (unit - 1), unit);
}

}  // namespace gcdump::native
