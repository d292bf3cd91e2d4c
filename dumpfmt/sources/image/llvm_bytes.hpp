// What the readers that use LLVM share.
#pragma once

#include <fmt/core.h>
#include <llvm/ADT/StringRef.h>

#include "dumpfmt/base/cursor.hpp"

namespace gcdump {

inline llvm::StringRef toStringRef(Bytes bytes) {
  return {asText(bytes).data(), bytes.size()};
}

[[noreturn]] inline void throwCutOff(Bytes file) {
  throw Error(
      fmt::format("it is cut off after {} bytes. Copy it again; if it was written like this, look "
                  "for a full disk or a limit such as `ulimit -c`",
                  file.size()));
}

/// A part of a file that the file itself announces.
inline Bytes slice(Bytes file, std::uint64_t offset, std::uint64_t size) {
  if (offset > file.size() || size > file.size() - offset) throwCutOff(file);
  return file.subspan(offset, size);
}

}  // namespace gcdump
