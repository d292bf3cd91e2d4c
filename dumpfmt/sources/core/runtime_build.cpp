#include "dumpfmt/sources/core/runtime_build.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <optional>

#include "dumpfmt/clr/versions.hpp"
#include "dumpfmt/protocol/settings.hpp"
#include "dumpfmt/sources/image/elf.hpp"

namespace gcdump {
namespace {

using namespace std::string_view_literals;

constexpr std::string_view kUseGcDump = "Take a .gcdump with `dotnet-gcdump collect` instead";

/// A version ends up in a command that we suggest, so it is held to harmless characters.
bool isVersion(std::string_view text) {
  return !text.empty() && text.size() < 64 && text[0] >= '1' && text[0] <= '9' &&
         std::ranges::count(text, '.') >= 2 &&
         text.find_first_not_of("0123456789.-abcdefghijklmnopqrstuvwxyz") == std::string_view::npos;
}

/// An application that carries its own runtime has no version in its paths. CoreLib's attribute
/// AssemblyInformationalVersion has one: the bytes 1 and 0, a length, and "8.0.34+<commit>".
std::string versionInCoreLib(const ProcessImage& core) {
  constexpr std::size_t kCommitLength = 40;
  const FileMapping* coreLib = core.findMapping("System.Private.CoreLib.dll");
  if (coreLib == nullptr) return {};
  for (const MemoryRange& piece : core.contentsOf(coreLib->path)) {
    const std::string_view text = asText(piece.bytes);
    for (std::size_t at = 0; (at = text.find("\1\0"sv, at)) < text.size() - 2; ++at) {
      const std::string_view value = text.substr(at + 3, static_cast<std::uint8_t>(text[at + 2]));
      if (value.size() <= kCommitLength || value[value.size() - kCommitLength - 1] != '+') continue;
      const std::string_view version = value.substr(0, value.size() - kCommitLength - 1);
      if (isVersion(version)) return std::string(version.substr(0, version.find("-servicing")));
    }
  }
  return {};
}

/// The record by which a single-file application tells debuggers its runtime.
struct EmbeddedRuntimeInfo {
  std::array<char, 20> signature;
  std::int32_t format;
  std::uint8_t buildIdSize;
  std::array<std::byte, 23> buildId;
  std::array<std::byte, 48> debuggerIds;
  std::array<std::uint32_t, 4> fileVersion;
};

std::optional<LoadedRuntime> findEmbeddedRuntime(const ProcessImage& core) {
  // Its bundled assemblies are mapped from the same file, so the lowest mapping need not be the program.
  const auto program = std::find_if(
      core.mappings.rbegin(), core.mappings.rend(),
      [&](const FileMapping& mapping) { return mapping.offset == 0 && mapping.start <= core.entryPoint; });
  if (program == core.mappings.rend()) return std::nullopt;
  for (const MemoryRange& piece : core.contentsOf(program->path)) {
    const std::size_t at = asText(piece.bytes).find("DotNetRuntimeInfo\0\0\0"sv);
    if (at == std::string_view::npos) continue;
    const auto info = core.memory.read<EmbeddedRuntimeInfo>(piece.start + at);
    if (info.buildIdSize == 0 || info.buildIdSize > info.buildId.size()) continue;
    const auto& version = info.fileVersion;
    return LoadedRuntime{
        .build = {.buildId = hexDigits(std::span(info.buildId).first(info.buildIdSize)),
                  .version = info.format < 2 ? "" : productVersion(version[0], version[1], version[2])},
        .image = *program,
        .isSingleFile = true};
  }
  return std::nullopt;
}

LoadedRuntime findLoadedRuntime(const ProcessImage& core) {
  constexpr std::uint64_t kPageSize = 4096;
  const bool isWindows = core.target.os == Os::Windows;
  if (const FileMapping* library = core.findMapping(isWindows ? "coreclr.dll" : kRuntimeLibrary)) {
    std::string version = versionInRuntimePath(library->path);
    if (const auto& file = library->fileVersion; version.empty())
      version = file[0] != 0 ? productVersion(file[0], file[1], file[2]) : versionInCoreLib(core);
    return {.build = {.buildId = readBuildId(core.memory.from(library->start)),
                      .firstPage = core.memory.view(library->start, kPageSize),
                      .version = version},
            .image = *library};
  }
  if (auto embedded = findEmbeddedRuntime(core)) return *embedded;
  if (core.mappings.empty()) throw Error("it does not list its mapped files, so it is damaged or incomplete");
  throw Error(
      fmt::format("there is no .NET runtime in this core of `{}` (pid {}). `gcdump ps` lists the .NET "
                  "processes. For Mono and Native AOT, take a .gcdump with `dotnet-gcdump collect`",
                  core.command, core.pid));
}

/// A core with a heap holds every anonymous page that was written to. A mini or triage core has only what a
/// debugger reads, which the C library's zero-initialised data, right after its image, is not part of.
bool holdsPrivateMemory(const ProcessImage& core) {
  const auto last =
      std::find_if(core.mappings.rbegin(), core.mappings.rend(), [](const FileMapping& mapping) {
        const std::string_view name = mapping.fileName();
        return name == "libc.so.6" || name.starts_with("libc-2.") || name.starts_with("ld-musl-");
      });
  std::vector<std::byte> data(16 << 10);
  return last == core.mappings.rend() || core.memory.copy(last->end, data) > 0;
}

}  // namespace

int RuntimeBuild::major() const {
  int number = 0;
  std::from_chars(version.data(), version.data() + version.size(), number);
  return number;
}

std::string versionInRuntimePath(std::string_view library) {
  constexpr std::string_view kFramework = "/Microsoft.NETCore.App/";
  const std::size_t at = library.rfind(kFramework);
  if (at == std::string_view::npos) return {};
  const std::string_view rest = library.substr(at + kFramework.size());
  const std::string_view version = rest.substr(0, rest.find('/'));
  return std::string(isVersion(version) ? version : "");
}

std::string productVersion(std::uint64_t major, std::uint64_t minor, std::uint64_t build) {
  // The last two digits are the year.
  return fmt::format("{}.{}.{}", major, minor, build / 100);
}

void requireSupported(const RuntimeBuild& build) {
  if (build.major() != 0 && build.major() < kOldestReadableMajor) {
    throw Error(fmt::format("the process ran .NET {}, and cores are supported from .NET {} on. {}",
                            build.version, kOldestReadableMajor, kUseGcDump));
  }
}

void refuseMiniCore() {
  throw Error(
      "it is a mini or triage core, which holds no heap. Take another with `dotnet-dump collect "
      "--type Heap`, or set DOTNET_DbgMiniDumpType=2 for crash dumps");
}

LoadedRuntime identifyRuntime(const ProcessImage& core) {
  if (core.findMapping(kEnginesLibrary) != nullptr) {
    throw Error(
        "the process ran on one of gcdump's own collectors (--engine zero or generational), whose heap "
        "a core does not describe. Take a dump with `gcdump collect` instead");
  }
  LoadedRuntime runtime = findLoadedRuntime(core);
  requireSupported(runtime.build);
  if (!holdsPrivateMemory(core)) refuseMiniCore();
  if (runtime.isSingleFile && core.memory.from(core.entryPoint).empty()) {
    throw Error(
        "it is from a single-file application, and leaves out that file. Take another with `dotnet-dump "
        "collect --type Full`, or write 0x3f to /proc/PID/coredump_filter first");
  }
  return runtime;
}

}  // namespace gcdump
