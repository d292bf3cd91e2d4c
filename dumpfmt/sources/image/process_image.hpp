// A stopped process as any program's dump describes it, whatever the format: memory, mapped files, threads.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "dumpfmt/clr/memory.hpp"
#include "dumpfmt/model/target.hpp"

namespace gcdump {

/// Memory that the dump holds, with one protection.
struct ImageSegment {
  Address address{};
  Bytes bytes;
  /// Both are set where the dump does not tell.
  bool isWritable = false;
  bool isExecutable = false;
};

/// On Linux, one mapping of a part of a file. On Windows, a whole module as the loader laid it out: `offset`
/// is 0, and a distance from `start` is a relative virtual address, not a place in the file.
struct FileMapping {
  Address start{};
  Address end{};
  std::uint64_t offset = 0;
  /// With forward slashes on every system. Chosen by the dump's author: never a place to load code from.
  std::string path;
  /// From a Windows module's version resource, as in 10.0.1226.42308. Otherwise zeros.
  std::array<std::uint16_t, 4> fileVersion{};
  std::uint32_t timeStamp = 0;  ///< From a Windows module's header.

  std::string_view folder() const { return std::string_view(path).substr(0, path.rfind('/') + 1); }
  std::string_view fileName() const { return std::string_view(path).substr(folder().size()); }
};

struct ThreadState {
  Address stackPointer{};
  /// x64: rax, rcx, rdx, rbx, rsp, rbp, rsi, rdi, r8 to r15, rip. Arm64: x0 to x30, sp, pc.
  std::vector<std::uint64_t> registers;
};

/// Refers to the bytes that it was read from.
struct ProcessImage {
  /// The lowest mapping of the file with this name, or null. On Windows, case does not matter.
  const FileMapping* findMapping(std::string_view fileName) const;
  /// What the dump holds of the file mapped from `path`, piece by piece.
  std::vector<MemoryRange> contentsOf(std::string_view path) const;
  /// Sets `segments`, and `memory` from them.
  void setMemory(std::vector<ImageSegment> held);

  Target target;
  std::uint32_t pid = 0;
  std::string command;  ///< The system's short name for the process.
  /// An address inside the program's own file: its entry point, or on Windows its base.
  Address entryPoint{};
  /// Since the Unix epoch; 0 where the dump does not tell.
  std::int64_t startTimeMs = 0;
  std::int64_t dumpTimeMs = 0;
  bool hasCrashed = false;  ///< It was dumped for a fatal signal or exception.
  /// A minidump that is not a full one has little of a module but its data.
  bool lacksModules = false;
  std::vector<ImageSegment> segments;
  std::vector<FileMapping> mappings;             ///< Ascending.
  std::map<std::uint32_t, ThreadState> threads;  ///< By the system's id.
  Memory memory;
};

/// Throws an Error if the ranges add up to more than `file`, or one runs past the highest address. A small
/// file could otherwise stand for any amount of memory to search.
void requireStoredOnce(const std::vector<MemoryRange>& ranges, Bytes file);

/// Reads an ELF core or a Windows minidump. Throws an Error, which speaks of the file as "it", for one that
/// is cut, damaged or of a kind that is not supported.
ProcessImage readProcessImage(Bytes file);

}  // namespace gcdump
