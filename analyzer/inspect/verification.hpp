// Rechecks what the collector and the heap walk promise.
#pragma once

#include <string>
#include <vector>

#include "analyzer/report/format.hpp"
#include "dumpfmt/model/snapshot.hpp"

namespace gcdump {

struct Verification {
  static constexpr std::size_t kMaxListed = 20;

  std::uint64_t objects = 0;
  std::uint64_t references = 0;
  /// Each of which needs its card. 0 for a source without cards.
  std::uint64_t oldToYoungReferences = 0;
  std::uint64_t problemCount = 0;
  std::vector<std::string> problems;  ///< The first few, each naming the objects at fault.
  std::vector<std::string> warnings;

  bool isSound() const { return problemCount == 0; }
  /// Text or JSON.
  std::string report(Format format) const;
};

Verification verifySnapshot(const Snapshot& snapshot);

}  // namespace gcdump
