#pragma once

#include "dumpfmt/base/column.hpp"

namespace gcdump {

/// The most memory that a string takes on the way to its group: its hash, its place in a table, and the
/// result.
inline constexpr std::uint64_t kGroupingBytesPerString = 36;

/// Numbers the hashes that occur more than once, in the order of their first objects, and drops the others.
SparseColumn<std::uint32_t> groupEqualHashes(const SparseColumn<std::uint64_t>& hashes);

}  // namespace gcdump
