#include "dumpfmt/sources/open_snapshot.hpp"

#include <fmt/core.h>

#include <array>

#include "dumpfmt/sources/core/read_core.hpp"
#include "dumpfmt/sources/gcdump/gcdump_file.hpp"
#include "dumpfmt/sources/image/elf.hpp"
#include "dumpfmt/sources/packed/unpacking.hpp"

namespace gcdump {
namespace {

struct LookAlike {
  std::string_view magic;
  std::string_view explanation;
};

/// What people have at hand and take for a dump.
constexpr std::array<LookAlike, 6> kLookAlikes = {{
    {"7z\xbc\xaf", "it is a 7-Zip archive. Unpack it with `7z x`"},
    {"Rar!\x1a", "it is a RAR archive. Unpack it with `unrar x`"},
    {"PAGEDU",
     "it is a dump of the Windows kernel. Dump the process, with Task Manager or `dotnet-dump collect`"},
    {"ProblemType:", "it is an Apport crash report. Get its CoreDump with `apport-unpack`"},
    {"Nettrace", "it is a trace, not a heap dump. Take one with `gcdump collect` or `dotnet-gcdump collect`"},
    {"SQLite format 3",
     "it is an SQLite database. Open it with `sqlite3`, and give gcdump the dump that it came from"},
}};

std::string explainUnreadable(Bytes file) {
  if (file.empty()) return "it is empty";
  for (const LookAlike& kind : kLookAlikes) {
    if (asText(file).starts_with(kind.magic)) return std::string(kind.explanation);
  }
  switch (identifyBinary(file)) {
    case BinaryFormat::MachOCore:
      return "it is a macOS core, which only macOS can read. On that machine, take a .gcdump with "
             "`dotnet-gcdump collect`, and open that here";
    case BinaryFormat::Program:
      return "it is a program, not a dump of one. `gcdump collect` takes a dump";
    default:
      return "it is not a .dump, a Linux core, a Windows minidump or a .gcdump";
  }
}

/// `file` itself unless it is packed.
std::shared_ptr<const MappedFile> dumpIn(const std::shared_ptr<const MappedFile>& file) try {
  if (startsLikeDump(file->bytes())) return file;
  if (auto dump = unpackDump(*file, startsLikeDump)) return dump;
  throw Error(explainUnreadable(file->bytes()));
} catch (const Error& error) {
  throw Error(fmt::format("cannot read {}: {}", file->path(), error.what()));
}

}  // namespace

bool startsLikeProcessImage(Bytes start) {
  const BinaryFormat format = identifyBinary(start);
  return format == BinaryFormat::ElfCore || format == BinaryFormat::WindowsMinidump;
}

bool startsLikeDump(Bytes start) {
  return looksLikeDump(start) || startsLikeProcessImage(start) || looksLikeGcDumpFile(start);
}

Snapshot openSnapshot(const std::shared_ptr<const MappedFile>& file, const ImportOptions& options) {
  const auto dump = dumpIn(file);
  if (looksLikeDump(dump->bytes())) return readDump(dump);
  try {
    return startsLikeProcessImage(dump->bytes()) ? readCore(dump, options) : readGcDumpFile(dump->bytes());
  } catch (const Error& error) {
    throw Error(fmt::format("cannot read {}: {}", file->path(), error.what()));
  }
}

ObjectValues openValues(const std::shared_ptr<const MappedFile>& file) {
  const auto dump = dumpIn(file);
  if (looksLikeDump(dump->bytes())) return readDumpValues(dump);
  return startsLikeProcessImage(dump->bytes()) ? readCoreValues(dump) : ObjectValues{};
}

}  // namespace gcdump
