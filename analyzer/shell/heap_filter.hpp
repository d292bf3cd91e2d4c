// Which objects the flags of `dumpheap` select.
#pragma once

#include "analyzer/graph/type_totals.hpp"
#include "analyzer/shell/arguments.hpp"
#include "analyzer/shell/session.hpp"

namespace gcdump {

/// The flag -mt.
class MethodTableFilter {
 public:
  explicit MethodTableFilter(const ShellArguments& arguments);
  bool admits(Address methodTable) const { return !isSome(wanted_) || methodTable == wanted_; }

 private:
  Address wanted_ = kNone<Address>;
};

struct HeapFilter {
  struct Range {
    Address start;
    Address end;
  };

  HeapFilter(const ShellSession& session, const ShellArguments& arguments);

  bool admitsSize(std::uint64_t size) const { return size >= minSize && size <= maxSize; }

  IdVector<TypeId, std::uint8_t> admitsType;
  /// Suggestions where -type matches nothing. That is an answer, so it must not end a script.
  std::string note;
  /// Whether free blocks pass the tests of type and liveness.
  bool admitsFree = false;
  Liveness liveness = Liveness::Any;
  std::uint64_t minSize = 0;
  std::uint64_t maxSize = UINT64_MAX;
  std::vector<Range> ranges;  ///< Ascending.
  /// Whether only types and liveness are tested, so that the heap's totals have the statistics.
  bool takesWholeTypes = false;
};

}  // namespace gcdump
