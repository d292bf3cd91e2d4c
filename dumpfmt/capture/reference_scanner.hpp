// The walk's second pass: the table of objects and references.
#pragma once

#include "dumpfmt/capture/object_index.hpp"
#include "dumpfmt/capture/shapes.hpp"
#include "dumpfmt/model/objects.hpp"

namespace gcdump {

struct DependentEdge {
  Address key{};
  Address value{};
};

/// Some elements of an array that is too long to be listed at once.
struct ArrayPart {
  const TypeShape* shape = nullptr;
  std::uint32_t length = 0;  ///< Of the whole array, whose head another part may have released.
  std::uint32_t first = 0;
  std::uint32_t end = 0;
};

/// The objects that start in `[start, end)`, a part of `range`; or, where that is empty, a part of the array
/// at `start`.
struct HeapSlice {
  const MemoryRange* range = nullptr;
  Address start{};
  Address end{};
  std::optional<ArrayPart> part;
};

struct ScannedSlice {
  ObjectTable table;  ///< Its references have their final ids.
  std::uint64_t danglingReferences = 0;
  /// What was read. No other slice reads these bytes.
  Address start{};
  Address end{};
};

/// One for each thread.
class ReferenceScanner {
 public:
  /// `dependents` must be sorted by key. Every argument must outlive the scanner.
  ReferenceScanner(const ObjectIndex& index, std::span<const DependentEdge> dependents, ShapeCache& shapes)
      : index_(index), dependents_(dependents), shapes_(shapes) {}

  ScannedSlice scan(const HeapSlice& source);

 private:
  enum class Trust : bool { Hopeful, Checked };

  template <Trust kTrust>
  ScannedSlice list(const HeapSlice& source);
  bool resolve(ObjectTable& table) const;

  const ObjectIndex& index_;
  std::span<const DependentEdge> dependents_;
  ShapeCache& shapes_;
  std::vector<Address> targets_;
};

}  // namespace gcdump
