// The few things that we ask of LLVM's object file library, behind plain types.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "dumpfmt/base/cursor.hpp"
#include "dumpfmt/sources/image/process_image.hpp"

namespace gcdump {

enum class BinaryFormat : std::uint8_t { ElfCore, Program, WindowsMinidump, MachOCore, Other };

BinaryFormat identifyBinary(Bytes file);

struct ElfNote {
  std::string_view owner;
  std::uint32_t type = 0;
  Bytes content;
};

struct ElfContents {
  Cpu cpu = Cpu::X64;
  std::vector<ImageSegment> segments;
  std::vector<ElfNote> notes;
};

/// Throws an Error for a file that is cut, damaged or for neither x64 nor Arm64.
ElfContents readElf(Bytes file);

/// In hex. The first page of a loaded library is enough. Empty for anything without one.
std::string readBuildId(Bytes image);

/// Spells a build id.
std::string hexDigits(Bytes bytes);

/// Whether the path is that of musl's loader, which is also its C library.
bool isMuslLoader(std::string_view path);

/// What a Linux program runs on. This machine, for what is no such ELF file.
Target targetOfProgram(Bytes file);

/// False also for what is no such ELF file.
bool hasSection(Bytes file, std::string_view name);

/// The offsets from its base at which the loader stores pointers into the library itself, and their targets.
struct ElfRelocation {
  std::uint64_t offset = 0;
  std::uint64_t target = 0;  ///< 0 where the file holds it in place.
};
std::vector<ElfRelocation> readRelativeRelocations(Bytes library);

}  // namespace gcdump
