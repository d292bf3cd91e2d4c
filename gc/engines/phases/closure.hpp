// The set of live objects, as the phases that deal with roots and weak references see it.
#pragma once

#include "gc/engines/common/object.hpp"

namespace gcdump::engines {

/// Every Ref given here is an address from before the collection, and not null.
class Closure {
 public:
  /// True also for what is not being collected.
  virtual bool isLive(Ref object) const = 0;
  /// Makes the object live. What it refers to follows in drain().
  virtual void keep(Ref object) = 0;
  /// Like keep, and the object stays where it is. All pins must come before the first keep.
  virtual void pin(Ref object) = 0;
  virtual void drain() = 0;
  /// Where a live object is now.
  virtual Ref current(Ref object) const = 0;

 protected:
  ~Closure() = default;
};

}  // namespace gcdump::engines
