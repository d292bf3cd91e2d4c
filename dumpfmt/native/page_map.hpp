// What the kernel says of each page of a live process.
#pragma once

#include <functional>

#include "dumpfmt/base/file.hpp"
#include "dumpfmt/native/extent.hpp"

namespace gcdump::native {

class PageMap {
 public:
  enum class Pages : std::uint8_t {
    Present,
    /// Present, without the kernel's page of zeros, but also without what a fork still shares.
    Unshared,
    /// Present or swapped out. Any other page of a private mapping has never been written to.
    Touched,
  };

  /// Of the calling process. It cannot be opened in some sandboxes, nor by a process that may dump no core.
  PageMap();

  bool isOpen() const { return file_.isOpen(); }
  /// Visits the parts of `extent` that lie in such pages, ascending. For any thread. Without the kernel's map
  /// it makes do with the pages that are in memory.
  void visit(Extent extent, Pages pages, const std::function<void(Extent)>& visitor) const;

 private:
  Descriptor file_;
};

}  // namespace gcdump::native
