// Gives return addresses their frames in a snapshot: method, file and line.
#pragma once

#include "dumpfmt/capture/method_catalog.hpp"
#include "dumpfmt/metadata/portable_pdb.hpp"

namespace gcdump {

class FrameCatalog {
 public:
  FrameCatalog(TypeSystem& types, MethodCatalog& methods, Snapshot& snapshot)
      : types_(types), methods_(methods), snapshot_(snapshot) {}

  /// All versions of a method's code share their frames. kNone outside managed code.
  FrameId idAt(Address returnAddress);

 private:
  metadata::SourceLine lineOf(Address methodDesc, Address returnAddress);

  TypeSystem& types_;
  MethodCatalog& methods_;
  Snapshot& snapshot_;
  std::unordered_map<Address, FrameId> byAddress_;
  std::map<std::pair<MethodId, std::uint32_t>, FrameId> byLine_;
  std::map<const LoadedModule*, std::optional<metadata::PortablePdb>> symbols_;
};

}  // namespace gcdump
