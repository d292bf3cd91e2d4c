// Which pages of a process are in memory.
#pragma once

#include <optional>
#include <vector>

#include "dumpfmt/native/extent.hpp"

namespace gcdump::native {

class Residency {
 public:
  /// Nothing where the kernel does not tell.
  static std::optional<Residency> ofThisProcess();

  /// In ascending order.
  void add(Extent resident);

  std::uint64_t bytesIn(Extent extent) const {
    return extent.isEmpty() ? 0 : bytesBelow(extent.end) - bytesBelow(extent.start);
  }
  /// The kernel's own sum, or that of the pages if it is more.
  std::uint64_t total() const { return std::max(reported_, counted_); }

 private:
  struct Run : Extent {
    std::uint64_t bytesBelow = 0;
  };

  std::uint64_t bytesBelow(Address address) const;

  std::vector<Run> runs_;
  std::uint64_t counted_ = 0;
  std::uint64_t reported_ = 0;
};

}  // namespace gcdump::native
