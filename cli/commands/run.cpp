#include <unistd.h>

#include <filesystem>

#include "cli/launch/launch.hpp"
#include "cli/launch/recorder_options.hpp"
#include "dumpfmt/base/file.hpp"

namespace gcdump {
namespace {

/// Better now than at the first dump, hours later.
void requireWritableFolder(const std::string& folder) {
  std::error_code failure;
  std::filesystem::create_directories(folder, failure);
  if (failure) throwSystemError("cannot create the folder " + folder, failure.value());
  if (access(folder.c_str(), W_OK | X_OK) != 0) throwSystemError("cannot write to " + folder);
}

class RunCommand : public Command {
 public:
  void declare(Usage& usage) override {
    options_.declare(usage);
    usage.commandLine = &command_;
  }

  ExitCode run() override {
    if (command_.empty()) throw Error("name the program after `--`, as in `gcdump run -- dotnet App.dll`");
    RecorderSettings settings = options_.settings();
    const std::string library = recorderForCommand(command_);
    if (settings.hasTriggers() || !settings.outputFolder.empty()) {
      if (settings.outputFolder.empty()) settings.outputFolder = std::filesystem::current_path();
      requireWritableFolder(settings.outputFolder);
    }
    if (!settings.socketFolder.empty()) requireWritableFolder(settings.socketFolder);
    execute(command_, recorderEnvironment(settings, library));
  }

 private:
  RecorderOptions options_;
  std::vector<std::string> command_;
};

const Registration<RunCommand> kRunRegistration(
    {"run", CommandGroup::Record, "Run a program under the recorder",
     "gcdump run -- dotnet App.dll\ngcdump run --every 30s -o dumps -- dotnet App.dll"});

}  // namespace
}  // namespace gcdump
