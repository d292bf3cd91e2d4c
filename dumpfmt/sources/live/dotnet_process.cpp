#include "dumpfmt/sources/live/dotnet_process.hpp"

#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>

#include "dumpfmt/os/procfs.hpp"
#include "dumpfmt/sources/core/runtime_build.hpp"
#include "dumpfmt/sources/image/elf_core.hpp"

namespace gcdump {
namespace {

/// In clock ticks since the machine started: the 22nd field, counting the name in parentheses as one.
std::uint64_t startTicksIn(const std::string& stat) {
  constexpr std::size_t kFieldAfterName = 19;
  const auto fields = splitText(std::string_view(stat).substr(stat.rfind(')') + 1), ' ');
  return fields.size() > kFieldAfterName ? leadingNumber(fields[kFieldAfterName]) : 0;
}

std::int64_t epochMsOfTicks(std::uint64_t ticks) {
  static const std::uint64_t kBootSeconds = leadingNumber(lineAfter(readKernelFile("/proc/stat"), "btime"));
  return static_cast<std::int64_t>(kBootSeconds * 1000 + ticks * 1000 / sysconf(_SC_CLK_TCK));
}

void readMappings(const ProcessView& view, DotnetProcess& process) {
  std::uint64_t readOnlyBytes = 0;
  for (const Mapping& mapping : view.mappings()) {
    const std::string path(withoutDeletedMark(mapping.name));
    if (fileNameOf(path) == kRuntimeLibrary) process.runtimeLibrary = path;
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
  DotnetProcess process{.pid = pid, .user = status.st_uid, .temporaryFolder = view.variable("TMPDIR")};
  if (process.temporaryFolder.empty()) process.temporaryFolder = "/tmp";
  readMappings(view, process);

  // The start time in the socket's name tells it from one left by an earlier process with this pid.
  const std::uint64_t ticks = startTicksIn(readKernelFile(folder + "/stat"));
  const std::string socket =
      fmt::format("{}/dotnet-diagnostic-{}-{}-socket", process.temporaryFolder, view.innerPid(), ticks);
  if (stat(view.reach(socket).c_str(), &status) == 0 && S_ISSOCK(status.st_mode))
    process.diagnosticsSocket = socket;
  if (process.runtimeLibrary.empty() && process.diagnosticsSocket.empty()) return std::nullopt;

  process.program = programNamedBy(view.arguments());
  process.runtimeVersion = versionInRuntimePath(process.runtimeLibrary);
  process.startTimeMs = epochMsOfTicks(ticks);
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
