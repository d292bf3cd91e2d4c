#include "dumpfmt/sources/live/attach.hpp"

#include <fmt/core.h>

#include <filesystem>

#include "dumpfmt/base/ids.hpp"
#include "dumpfmt/clr/versions.hpp"
#include "dumpfmt/sources/live/diagnostics_socket.hpp"
#include "dumpfmt/sources/live/private_folder.hpp"

namespace gcdump {
namespace {

/// The variable that turns a setting of the runtime off, or nothing. The first prefix that is set decides.
std::string variableTurningOff(const ProcessView& process, const std::string& setting) {
  for (const std::string& name : {"DOTNET_" + setting, "COMPlus_" + setting}) {
    const std::string value = process.variable(name);
    if (!value.empty())
      return value.find_first_not_of("0x") == std::string::npos ? fmt::format("{}={}", name, value) : "";
  }
  return "";
}

AttachOutcome loadRecorder(const DotnetProcess& process, const std::string& library,
                           std::chrono::seconds timeout) {
  // A library is never unloaded, so under its old name it need not be loaded a second time.
  std::vector<std::string> paths;
  if (!process.recorderLibrary.empty()) paths.push_back(process.recorderLibrary);
  if (std::error_code isElsewhere;
      std::filesystem::equivalent(library, process.root() + library, isElsewhere))
    paths.push_back(library);
  for (const std::string& path : paths) {
    const AttachOutcome outcome = requestProfiler(process, path, timeout);
    if (outcome != AttachOutcome::CannotLoad) return outcome;
  }
  // In a container, or where the process's user cannot read ours.
  const PrivateFolder folder(process, process.temporaryFolder, kRecorderLibrary);
  folder.write(MappedFile::open(library)->bytes());
  return requestProfiler(process, folder.filePath(), timeout);
}

}  // namespace

std::string whyNotAttachable(const DotnetProcess& process) {
  const ProcessView view(process.pid);
  // The runtime itself heeds the second only at its start.
  for (const char* setting : {"EnableDiagnostics", "EnableDiagnostics_Profiler", "EnableDiagnostics_IPC"}) {
    if (const std::string variable = variableTurningOff(view, setting); !variable.empty())
      return "it runs with " + variable;
  }
  if (view.variable(kProfilersSwitch) == "0") return fmt::format("it runs with {}=0", kProfilersSwitch);
  if (process.diagnosticsSocket.empty()) return "it has no diagnostics socket in " + process.temporaryFolder;
  const auto major = static_cast<int>(leadingNumber(process.runtimeVersion));
  if (major != 0 && (major < kOldestRecordableMajor || major > kNewestRecordableMajor))
    return causeOfRefusal(AttachOutcome::UnknownVersion);
  return "";
}

RecorderClient attachRecorder(const DotnetProcess& process, const std::string& library,
                              std::chrono::seconds timeout) {
  const AttachOutcome outcome = loadRecorder(process, library, timeout);
  if (outcome != AttachOutcome::Attached && outcome != AttachOutcome::AttachedWithoutProfiler) {
    const char* cause = causeOfRefusal(outcome);
    throw Error(
        "the recorder cannot attach, because " +
        (cause != nullptr ? cause : fmt::format("its runtime answers with error {:#x}", raw(outcome))));
  }
  if (auto recorder = RecorderClient::inProcess(process.pid)) return std::move(*recorder);
  throw Error("the recorder is loaded, but its socket cannot be found");
}

}  // namespace gcdump
