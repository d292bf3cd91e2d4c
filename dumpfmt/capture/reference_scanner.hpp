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

struct ScannedSlice {
  ObjectTable table;  ///< Its references have their final ids.
  std::uint64_t danglingReferences = 0;
  /// From the first object's start to the last one's end. No other slice reads these bytes.
  Address start{};
  Address end{};
};

/// One for each thread.
class ReferenceScanner {
 public:
  /// `dependents` must be sorted by key. Every argument must outlive the scanner.
  ReferenceScanner(const ObjectIndex& index, std::span<const DependentEdge> dependents, ShapeCache& shapes)
      : index_(index), dependents_(dependents), shapes_(shapes) {}

  /// Lists the objects that start in `[start, end)`, a part of `range`.
  ScannedSlice scan(const MemoryRange& range, Address start, Address end);

 private:
  enum class Trust : bool { Hopeful, Checked };

  template <Trust kTrust>
  ScannedSlice list(const MemoryRange& range, Address start, Address end);
  bool resolve(ObjectTable& table) const;

  const ObjectIndex& index_;
  std::span<const DependentEdge> dependents_;
  ShapeCache& shapes_;
  std::vector<Address> targets_;
};

}  // namespace gcdump
