#include "cli/launch/checked_run.hpp"

#include <unistd.h>

#include <filesystem>
#include <optional>

#include "analyzer/check/recording.hpp"
#include "cli/launch/launch.hpp"
#include "dumpfmt/base/file.hpp"

namespace gcdump {
namespace {

constexpr const char* kHooksVariable = "DOTNET_STARTUP_HOOKS";

std::string hookList() {
  const std::string hook = privateFolder() + "/GcDump.Hook.dll";
  if (!std::filesystem::exists(hook)) {
    throw Error(
        hook + " is missing: this gcdump was built without the .NET 10 SDK. Build it again with the SDK on " +
        "PATH, or take dumps with `gcdump run` and pass them to `gcdump check`.");
  }
  std::string others = ownVariable(kHooksVariable);
  if (others.find(hook) != std::string::npos) return others;
  return others.empty() ? hook : hook + ":" + others;
}

}  // namespace

int CheckedRun::run(const std::vector<std::string>& command, const std::string& engine,
                    bool keepsStdoutClean) const {
  // Tests run out of memory on purpose, and should leave no files behind when they do.
  Environment environment = recorderEnvironment(
      {.engine = engine, .atOutOfMemory = false, .samplesMalloc = false}, recorderForCommand(command));
  environment.emplace_back(kHooksVariable, hookList());
  environment.emplace_back(kRecordingFolderVariable, folder());
  environment.emplace_back(kTestsOnlyVariable, "");
  std::optional<Redirection> redirection;
  if (keepsStdoutClean) redirection.emplace(STDOUT_FILENO, STDERR_FILENO);
  return runAndWait(command, environment);
}

std::string CheckedRun::keepIn(const std::string& parent) const {
  if (std::filesystem::create_directories(parent)) {
    AtomicFile ignoreAll(parent + "/.gitignore");
    ignoreAll.write(asBytes("*\n"));
    ignoreAll.commit();
  }
  std::string kept = newFolderIn(parent, "run-");
  std::filesystem::copy(folder(), kept, std::filesystem::copy_options::recursive);
  return kept;
}

}  // namespace gcdump
