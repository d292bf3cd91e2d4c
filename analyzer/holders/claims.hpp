// Settles, before any search, the holders of the objects for which the route would otherwise matter.
#pragma once

#include <unordered_map>

#include "analyzer/graph/heap.hpp"

namespace gcdump {

struct Claims {
  struct Claim {
    /// kNone for a singleton of Microsoft's or Autofac's container of services.
    FieldId field = kNone<FieldId>;
    RootId root = kNone<RootId>;  ///< Of a static field.
  };

  BitSet<ObjectId> isClaimed;
  /// The singletons, and each collection that several fields refer to, with the best of those fields.
  std::unordered_map<ObjectId, Claim> claims;

  static Claims of(const Heap& heap);
};

/// Lower is better.
struct FieldRank {
  /// The program's static, its instance field, a library's static, its instance field, and the compiler's
  /// own.
  enum Kind : std::uint8_t { ProgramStatic, ProgramField, LibraryStatic, LibraryField, CompilerMade };
  Kind kind = CompilerMade;
  bool isInsideStruct = false;
  std::string_view owner;
  std::string_view name;

  auto operator<=>(const FieldRank&) const = default;  // NOLINT(modernize-use-nullptr)
};

FieldRank rankOfField(const Heap& heap, FieldId field, bool isStatic);

/// The limit that an object declares, itself or through its options, or 0.
std::uint64_t declaredLimitOf(const Snapshot& snapshot, ObjectId object);

}  // namespace gcdump
