// createdump can leave out the pages that a process never touched, such as most of a fresh large array.
#pragma once

#include <vector>

#include "dumpfmt/capture/heap_layout.hpp"
#include "dumpfmt/clr/memory.hpp"

namespace gcdump {

/// Memory in which the holes of the heap's regions and of their cards hold zeros.
class FilledMemory {
 public:
  /// `memory` must outlive this.
  FilledMemory(const Memory& memory, const HeapLayout& layout);

  const Memory& memory() const { return filled_; }

 private:
  std::vector<Column<std::byte>> copies_;
  Memory filled_;
};

}  // namespace gcdump
