// An address space, cut into pieces that each serve one purpose.
#pragma once

#include <span>

#include "dumpfmt/capture/heap_layout.hpp"
#include "dumpfmt/model/native_memory.hpp"
#include "dumpfmt/native/process_memory.hpp"
#include "dumpfmt/os/procfs.hpp"

namespace gcdump::native {

struct Zone : Extent {
  Area area = Area::OtherMappings;
  bool isWritable = false;
  bool isShared = false;
  bool isOfLibc = false;
  /// It starts where a mapping without any access ends, or in a core, where one may have ended.
  bool followsGuard = false;

  /// Private memory without a file, whose purpose is not known so far.
  bool isUnclaimed() const { return area == Area::OtherMappings && isWritable && !isShared; }
};

/// Ascending and disjoint. Mappings without any access have no zone.
class Zones {
 public:
  /// Tells apart what the mappings' names and the collector can. `mappings` must be ascending. With
  /// `hasHoles`, they leave out guards, and may leave out untouched pages.
  Zones(std::span<const Mapping> mappings, bool hasHoles, const Memory& memory, const HeapLayout& layout);

  const std::vector<Zone>& all() const { return zones_; }
  /// How far a block that starts in an unclaimed zone can reach.
  Address limitOf(const Zone& unclaimed) const;

  /// Gives `area` to whatever is mapped of `extents`.
  void claim(std::vector<Extent> extents, Area area);
  /// Finds the stacks of threads, ended ones too, among the unclaimed zones.
  void claimStacks(const ProcessMemory& memory);
  /// Where the runtime's mappings have no name, as in createdump's cores, they are told by lying between its
  /// code. Call it last.
  void claimLoaderHeaps();

 private:
  std::vector<Zone> zones_;
  bool hasHoles_;
};

}  // namespace gcdump::native
