// Random access to the references of one object.
#pragma once

#include <unordered_map>
#include <vector>

#include "dumpfmt/model/objects.hpp"

namespace gcdump {

/// An object's references are stored to be read in order. For an array of millions, reading them again for
/// each row of a join would take quadratic time, so what was learnt about long ones is kept.
class ReferenceFinder {
 public:
  /// `position` counts within ObjectTable::targetsOf.
  Reference at(const ObjectTable& objects, ObjectId source, std::uint32_t position);
  /// Replaces `positions` by those at which `source` refers to `target`, ascending.
  void find(const ObjectTable& objects, ObjectId source, ObjectId target,
            std::vector<std::uint32_t>& positions);

 private:
  struct Slot {
    std::uint64_t number : 56;
    ReferenceKind kind : 8;
  };
  struct LongList {
    std::vector<Slot> slots;  ///< Of the first references.
    std::size_t searches = 0;
    std::vector<std::pair<ObjectId, std::uint32_t>> positionsByTarget;
  };

  std::unordered_map<ObjectId, LongList> longLists_;
};

}  // namespace gcdump
