#include "dumpfmt/sources/open_snapshot.hpp"

#include <fmt/core.h>

#include <array>

#include "dumpfmt/sources/core/read_core.hpp"
#include "dumpfmt/sources/gcdump/gcdump_file.hpp"
#include "dumpfmt/sources/image/elf.hpp"

namespace gcdump {
namespace {

struct LookAlike {
  std::string_view magic;
  std::string_view explanation;
};

/// What people have at hand and take for a dump.
constexpr std::array<LookAlike, 8> kLookAlikes = {{
    {"\x1f\x8b", "it is compressed. Unpack it with `gunzip`"},
    {"\x28\xb5\x2f\xfd", "it is compressed. Unpack it with `unzstd`, or with `coredumpctl dump -o FILE`"},
    {"\x04\x22\x4d\x18", "it is compressed. Unpack it with `unlz4`, or with `coredumpctl dump -o FILE`"},
    {"\xfd\x37\x7a\x58\x5a", "it is compressed. Unpack it with `unxz`"},
    {"PK\x03\x04", "it is a zip archive. Unpack it with `unzip`"},
    {"ProblemType:", "it is an Apport crash report. Get its CoreDump with `apport-unpack`"},
    {"Nettrace", "it is a trace, not a heap dump. Take one with `gcdump collect` or `dotnet-gcdump collect`"},
    {"SQLite format 3",
     "it is an SQLite database. Open it with `sqlite3`, and give gcdump the dump that it came from"},
}};

std::string explainUnreadable(Bytes file) {
  constexpr std::string_view kTakeGcDump =
      "On that machine, take a .gcdump with `dotnet-gcdump collect`, and open that here";
  if (file.empty()) return "it is empty";
  for (const LookAlike& kind : kLookAlikes) {
    if (asText(file).starts_with(kind.magic)) return std::string(kind.explanation);
  }
  switch (identifyBinary(file)) {
    case BinaryFormat::WindowsMinidump:
      return fmt::format(
          "it is a Windows minidump, which only Windows can read. {}; PerfView can also make one "
          "from this file (Memory > Take Heap Snapshot From Dump)",
          kTakeGcDump);
    case BinaryFormat::MachOCore:
      return fmt::format("it is a macOS core, which only macOS can read. {}", kTakeGcDump);
    case BinaryFormat::Program:
      return "it is a program, not a dump of one. `gcdump collect` takes a dump";
    default:
      return "it is not a .dump, a Linux core or a .gcdump";
  }
}

bool isCore(const MappedFile& file) {
  return identifyBinary(file.bytes()) == BinaryFormat::ElfCore;
}

}  // namespace

Snapshot openSnapshot(const std::shared_ptr<const MappedFile>& file, const ImportOptions& options) {
  if (looksLikeDump(file->bytes())) return readDump(file);
  try {
    if (isCore(*file)) return readCore(file, options);
    if (looksLikeGcDumpFile(file->bytes())) return readGcDumpFile(file->bytes());
    throw Error(explainUnreadable(file->bytes()));
  } catch (const Error& error) {
    throw Error(fmt::format("cannot read {}: {}", file->path(), error.what()));
  }
}

ObjectValues openValues(const std::shared_ptr<const MappedFile>& file) {
  if (looksLikeDump(file->bytes())) return readDumpValues(file);
  return isCore(*file) ? readCoreValues(file) : ObjectValues{};
}

}  // namespace gcdump
