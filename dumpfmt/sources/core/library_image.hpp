#pragma once

#include <vector>

#include "dumpfmt/clr/memory.hpp"

namespace gcdump {

/// A shared library's file as the loader would lay it out at `base`, without running any of it. It stands in
/// for the constants and tables that a core leaves out.
class LibraryImage {
 public:
  /// `file` must outlive the image.
  LibraryImage(Bytes file, Address base);

  const std::vector<MemoryRange>& ranges() const { return ranges_; }

 private:
  std::vector<std::vector<std::byte>> relocatedSegments_;
  std::vector<MemoryRange> ranges_;
};

}  // namespace gcdump
