#include <sys/mman.h>

#include "dumpfmt/metadata/pe_image.hpp"
#include "dumpfmt/sources/core/core_mappings.hpp"
#include "dumpfmt/sources/core/read_core.hpp"
#include "dumpfmt/sources/core/windows_modules.hpp"
#include "dumpfmt/sources/packed/unpacking.hpp"
#include "tests/fuzz/targets/targets.hpp"
#include "tests/support/archive_builder.hpp"
#include "tests/support/core_builder.hpp"
#include "tests/support/minidump_builder.hpp"

namespace gcdump {

void fuzzProcessImage(Bytes input) {
  mappingsOf(readProcessImage(input));
  try {
    readCore(fileWith(input), {.runtimeFolders = {std::string(kNoRuntimeFiles)}});
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): no input this small has a whole runtime.
  }
}

std::vector<std::string> elfCoreSeeds() {
  const std::array<std::uint64_t, 2> entryPoint = {AT_ENTRY, 0x1010};
  const std::string thread = CoreBuilder::bytesOf(elf_prstatus{.pr_pid = 42}) + std::string(56, '\1');
  CoreBuilder core;
  core.file(0x1000, "/app/Shop")
      .memory(0x1000, std::string("DotNetRuntimeInfo\0\0\0", 20) + std::string(100, '\2'));
  core.note("CORE", NT_PRSTATUS, thread).note("CORE", NT_AUXV, CoreBuilder::bytesOf(entryPoint));
  CoreBuilder shared = core;
  shared.machine = EM_AARCH64;
  shared.file(0x3000, "/lib/ld-musl-aarch64.so.1").runtime("/dotnet/shared/Microsoft.NETCore.App/8.0.1");
  return {core.build(), shared.build()};
}

std::vector<std::string> minidumpSeeds() {
  MinidumpBuilder full;
  full.module(0x40000, u"C:\\Shop.exe")
      .module(0x10000, u"C:\\coreclr.dll")
      .thread(7, 0x20000)
      .exception(0xe0434352);
  full.memory(0x10000, "MZ" + std::string(200, '\1')).memory(0x20000, std::string(64, '\2'));
  full.protection(0x10000, 0x40, 0x20).protection(0x10040, 0x1000, 0x04);
  MinidumpBuilder heap = full;
  heap.flags = MinidumpBuilder::kPrivateMemory;
  return {full.build(), heap.build()};
}

void fuzzModule(Bytes input) {
  constexpr std::uint32_t kMostImageBytes = 64 << 20;
  const metadata::PeHeaders headers(input);
  const Descriptor file(memfd_create("module", MFD_CLOEXEC));
  writeAll(file.get(), input);
  const FileMapping module{.start = Address{0x10000},
                           .end = Address{0x10000} + std::min(headers.imageSize, kMostImageBytes),
                           .path = std::to_string(file.get()),
                           .timeStamp = headers.timeStamp};
  if (findWindowsModules({.lacksModules = true, .mappings = {module}}, {}, {"/proc/self/fd"}).ranges.empty())
    throw Error("it cannot be laid out");
}

std::vector<std::string> moduleSeeds() {
  return {MinidumpBuilder::moduleFile()};
}

void fuzzPacked(Bytes input) {
  constexpr std::uint64_t kLimit = 16 << 20;
  if (!unpackDump(*fileWith(input), startsLikeDump, kLimit)) throw Error("it is not packed");
}

std::vector<std::string> packedSeeds() {
  const std::string dump = dumpSeeds().front();
  std::vector<std::string> seeds = {packed(kZip, {"notes", dump}), packed(kTarGzip, {"notes", dump})};
  for (const Packing packing : kPackings) seeds.push_back(packed(packing, {dump}));
  return seeds;
}

}  // namespace gcdump
