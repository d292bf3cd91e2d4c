#pragma once

#include "dumpfmt/format/sections.hpp"

namespace gcdump {

/// How many objects a .dump holds, from its directory alone. A regular heap compresses so well that the size
/// of the file says little.
inline std::uint64_t objectsInDump(const std::shared_ptr<const MappedFile>& file) {
  return SectionReader(file).count("objects.type");
}

}  // namespace gcdump
