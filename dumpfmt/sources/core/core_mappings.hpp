// What /proc/PID/maps would have said, as far as a core tells.
#pragma once

#include "dumpfmt/os/procfs.hpp"
#include "dumpfmt/sources/image/process_image.hpp"

namespace gcdump {

/// Ascending. Files are listed whole, and other memory only where the core holds it.
std::vector<Mapping> mappingsOf(const ProcessImage& core);

}  // namespace gcdump
