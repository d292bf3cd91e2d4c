// Linux cores, as createdump, gcore and the kernel write them.
#pragma once

#include "dumpfmt/sources/image/process_image.hpp"

namespace gcdump {

/// Throws an Error for a core that is cut, damaged, or from neither x64 nor Arm64.
ProcessImage readElfCore(Bytes file);

/// The name in `path` without the mark that Linux adds when a mapped file is deleted or replaced.
std::string_view withoutDeletedMark(std::string_view path);

}  // namespace gcdump
