#include "dumpfmt/sources/live/dotnet_process.hpp"

#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>

#include "dumpfmt/os/procfs.hpp"
#include "dumpfmt/protocol/settings.hpp"
#include "dumpfmt/sources/core/runtime_build.hpp"
#include "dumpfmt/sources/image/elf.hpp"
#include "dumpfmt/sources/image/elf_core.hpp"

namespace gcdump {
namespace {

void readMappings(const ProcessView& view, DotnetProcess& process) {
  std::uint64_t readOnlyBytes = 0;
  for (const Mapping& mapping : view.mappings()) {
    const std::string path(withoutDeletedMark(mapping.name));
    if (fileNameOf(path) == kRuntimeLibrary) process.runtimeLibrary = path;
    if (fileNameOf(path) == kRecorderLibrary) process.recorderLibrary = path;
    if (isMuslLoader(path)) process.libc = Libc::Musl;
    if (mapping.permissions.starts_with('r'))
      (mapping.permissions.starts_with("rw") ? process.coreBytes : readOnlyBytes) +=
          mapping.end - mapping.start;
  }
  if (process.isSingleFile()) process.coreBytes += readOnlyBytes;
}

}  // namespace

std::optional<DotnetProcess> findDotnetProcess(std::uint32_t pid) {
  const ProcessView view(pid);
  const std::string folder = "/proc/" + std::to_string(pid);
  struct stat status {};
  if (stat(folder.c_str(), &status) != 0 || !view.isVisible() || view.isSnapshotChild()) return std::nullopt;
  DotnetProcess process{
      .pid = pid, .user = status.st_uid, .group = status.st_gid, .temporaryFolder = view.variable("TMPDIR")};
  if (process.temporaryFolder.empty()) process.temporaryFolder = "/tmp";
  readMappings(view, process);

  // The start time in the socket's name tells it from one left by an earlier process with this pid.
  const std::string socket = fmt::format("{}/dotnet-diagnostic-{}-{}-socket", process.temporaryFolder,
                                         view.innerPid(), view.startTicks());
  if (stat(view.reach(socket).c_str(), &status) == 0 && S_ISSOCK(status.st_mode))
    process.diagnosticsSocket = socket;
  if (process.runtimeLibrary.empty() && process.diagnosticsSocket.empty()) return std::nullopt;

  process.program = programNamedBy(view.arguments());
  process.runtimeVersion = versionInRuntimePath(process.runtimeLibrary);
  process.startTimeMs = view.startTimeMs();
  process.residentBytes = view.residentBytes();
  return process;
}

std::vector<DotnetProcess> listDotnetProcesses() {
  std::vector<DotnetProcess> processes;
  for (const std::string& name : namesIn("/proc")) {
    const auto pid = static_cast<std::uint32_t>(leadingNumber(name));
    if (auto process = pid == 0 ? std::nullopt : findDotnetProcess(pid))
      processes.push_back(std::move(*process));
  }
  std::ranges::sort(processes, {}, &DotnetProcess::pid);
  return processes;
}

}  // namespace gcdump
