#pragma once

#include "analyzer/graph/heap.hpp"

namespace gcdump {

/// The space between objects, which SOS lists as objects of type Free.
///
/// Where the source has the heap's bytes, these are the collector's own filler objects. Elsewhere each gap is
/// one block, so neighbours are merged and threads' unused allocation space counts too.
struct FreeBlocks {
  Column<Address> addresses;  ///< Ascending.
  Column<std::uint64_t> sizes;
  Address methodTable{};  ///< 0 without the heap's bytes.

  static const FreeBlocks& of(const Heap& heap);
  static FreeBlocks build(const Heap& heap);
  static void describe(auto& archive, auto& self) {
    archive.column("addresses", self.addresses);
    archive.column("sizes", self.sizes);
    archive.value("method_table", self.methodTable);
  }
};

}  // namespace gcdump
