#pragma once

#include "dumpfmt/base/column.hpp"

namespace gcdump {

/// Numbers the hashes that occur more than once, in the order of their first objects, and drops the others.
SparseColumn<std::uint32_t> groupEqualHashes(const SparseColumn<std::uint64_t>& hashes);

}  // namespace gcdump
