#pragma once

#include <unordered_set>

#include "dumpfmt/base/ids.hpp"

namespace gcdump {

/// Tells when a linked list ends, or in damaged memory, comes back on itself.
class LinkGuard {
 public:
  bool enters(Address node) { return node != Address{} && seen_.insert(node).second; }

 private:
  std::unordered_set<Address> seen_;
};

}  // namespace gcdump
