// Compresses one block of an array. Blocks are independent, so every core can take some.
#pragma once

#include <cstdint>
#include <span>
#include <string>

#include "dumpfmt/base/cursor.hpp"

namespace gcdump {

/// Bytes per block before compression. With its scratch copy, a block stays in a core's own cache.
inline constexpr std::size_t kBlockSize = std::size_t{1} << 18;

enum class Encoding : std::uint8_t {
  Plain,
  Planes,   ///< All first bytes, then all second bytes and so on; then zstd.
  Deltas,   ///< Differences from the entry before, as Planes.
  Targets,  ///< Zigzag differences from the referring object, as Planes.
};

struct ArrayShape {
  std::uint8_t width = 1;  ///< 1, 2, 4 or 8; at least 4 for Deltas, and 4 for Targets.
  Encoding encoding = Encoding::Planes;
  std::span<const std::uint32_t> firstReference;  ///< For Targets. May be untrusted.
};

/// Turns references into the differences that Encoding::Targets stores. `first` is the number of the first of
/// them. `firstReference` may be the tail of that column, after `earlierEntries` entries that are all at most
/// `first`.
void subtractSources(std::span<std::uint32_t> targets, std::size_t first,
                     std::span<const std::uint32_t> firstReference, std::size_t earlierEntries);

/// Targets must have been through subtractSources.
std::string encodeBlock(Bytes plain, std::uint8_t width, Encoding encoding);

/// Returns false unless `stored` fills `plain` exactly.
bool decodeBlock(Bytes stored, std::span<std::byte> plain, std::size_t block, const ArrayShape& shape);

}  // namespace gcdump
