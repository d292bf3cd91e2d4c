// A Linux core as any program leaves it: memory, mapped files and threads.
#pragma once

#include <sys/user.h>

#include <cstdint>
#include <map>
#include <set>
#include <string_view>
#include <vector>

#include "dumpfmt/clr/memory.hpp"
#include "dumpfmt/sources/core/elf.hpp"

namespace gcdump {

struct FileMapping {
  Address start{};
  Address end{};
  std::uint64_t offset = 0;
  /// Chosen by the dump's author: never a place to load code from.
  std::string_view path;

  std::string_view folder() const { return path.substr(0, path.rfind('/') + 1); }
  std::string_view fileName() const { return path.substr(folder().size()); }
};

/// The name in `path` without the mark that Linux adds when a mapped file is deleted or replaced.
std::string_view withoutDeletedMark(std::string_view path);

/// Refers to the bytes that it was read from.
struct CoreFile {
  /// Throws an Error for a core that is cut, damaged or not from x64.
  explicit CoreFile(Bytes file);

  /// The lowest mapping of the file with this name, or null.
  const FileMapping* findMapping(std::string_view fileName) const;
  /// What the core holds of the file mapped from `path`, piece by piece.
  std::vector<MemoryRange> contentsOf(std::string_view path) const;

  std::uint32_t pid = 0;
  std::string_view command;  ///< The kernel's short name for the process.
  Address entryPoint{};
  std::vector<ElfSegment> segments;
  std::vector<FileMapping> mappings;
  std::map<std::uint32_t, user_regs_struct> registers;  ///< By thread id.
  std::set<int> signals;                                ///< Those that its threads were stopped by.
  Memory memory;
};

}  // namespace gcdump
