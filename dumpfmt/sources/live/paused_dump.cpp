#include "dumpfmt/sources/live/paused_dump.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <filesystem>

#include "dumpfmt/sources/core/read_core.hpp"
#include "dumpfmt/sources/core/runtime_search.hpp"
#include "dumpfmt/sources/live/diagnostics_socket.hpp"
#include "dumpfmt/sources/live/private_folder.hpp"

namespace gcdump {
namespace {

/// For the metadata and code that a core holds beside the writable memory.
constexpr std::uint64_t kCoreOverhead = 100'000'000;

/// Such a process can already do whatever we can, so loading its runtime's DAC gives it nothing.
bool hasOurPowers(const DotnetProcess& process) {
  const auto shares = [&](const char* kind) {
    std::error_code error;
    return std::filesystem::equivalent(fmt::format("/proc/{}/ns/{}", process.pid, kind),
                                       fmt::format("/proc/self/ns/{}", kind), error);
  };
  return process.user == geteuid() && shares("mnt") && shares("user");
}

/// Refuses a version that cannot be read before the process is disturbed for it.
ImportOptions locateRuntime(const DotnetProcess& process, ImportOptions options) {
  requireSupported({.version = process.runtimeVersion});
  // A single-file application has no library on disk.
  if (hasOurPowers(process) && mapIfPresent(process.root() + process.runtimeLibrary))
    options.runtimeFolders.push_back(std::filesystem::path(process.runtimeLibrary).parent_path());
  return options;
}

/// createdump gives up when a thread ends while it attaches to them all, and does not always say so. That
/// takes only milliseconds. A failure in writing has cost the program a long pause, and is final.
std::shared_ptr<const MappedFile> obtainCore(const DotnetProcess& process, const std::string& parent,
                                             std::chrono::seconds timeout) {
  constexpr int kAttempts = 10;
  for (int attempt = 1;; ++attempt) {
    const PrivateFolder folder(process, parent, "core");
    try {
      requestCore(process, folder.filePath(), timeout);
      return folder.takeCore();
    } catch (const CoreRefused& refusal) {
      const std::string_view text = refusal.what();
      const bool hasWritten = text.find("Writing dump") != std::string_view::npos ||
                              text.find("Error writing") != std::string_view::npos;
      if (attempt == kAttempts || hasWritten) throw;
    }
  }
}

template <class Step>
auto explainingFailure(const DotnetProcess& process, const Step& step) {
  try {
    return step();
  } catch (const Error& error) {
    throw Error(fmt::format("cannot read a core of process {}: {}", process.pid, error.what()));
  }
}

}  // namespace

Snapshot snapshotByPausing(const DotnetProcess& process, const PauseOptions& options) {
  using namespace std::chrono;
  if (process.diagnosticsSocket.empty()) {
    throw Error(
        fmt::format("process {} has no diagnostics socket in {}: it runs with DOTNET_EnableDiagnostics=0, or "
                    "the socket was deleted. Take a core with `gcore {}`, which gcdump can read",
                    process.pid, process.temporaryFolder, process.pid));
  }
  const ImportOptions import =
      explainingFailure(process, [&] { return locateRuntime(process, options.import); });
  const std::uint64_t size = process.coreBytes + kCoreOverhead;
  const std::string parent = chooseFolderWithRoom(process, size);
  options.obtainConsent(
      fmt::format("Process {} ({}) runs without the recorder. A dump freezes it while up to {} MB of its "
                  "memory, secrets included, are written to a private folder in {} and deleted again.",
                  process.pid, process.program, size / 1'000'000, parent));

  const auto start = system_clock::now();
  const auto core = obtainCore(process, parent, options.timeout);
  const auto pause = system_clock::now() - start;

  Snapshot snapshot = explainingFailure(process, [&] { return readCore(core, import, options.values); });
  snapshot.process.startTimeMs = process.startTimeMs;
  snapshot.process.dumpTimeMs = duration_cast<milliseconds>(start.time_since_epoch()).count();
  snapshot.process.pauseMicroseconds = duration_cast<microseconds>(pause).count();
  snapshot.process.residentBytes = process.residentBytes;
  return snapshot;
}

}  // namespace gcdump
