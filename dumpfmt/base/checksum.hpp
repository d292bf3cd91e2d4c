#pragma once

#include <cstdint>

#include "dumpfmt/base/cursor.hpp"

namespace gcdump {

/// XXH3, 64 bits. Stored in files and fingerprints, so it must never change.
std::uint64_t checksum(Bytes bytes, std::uint64_t seed = 0);

}  // namespace gcdump
