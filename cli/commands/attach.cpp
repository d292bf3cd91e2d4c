// `attach` and `detach`.
#include <fmt/core.h>

#include <filesystem>

#include "analyzer/text/escape.hpp"
#include "cli/framework/console.hpp"
#include "cli/launch/live_processes.hpp"
#include "cli/launch/recorder_options.hpp"

namespace gcdump {
namespace {

bool sharesOurFiles(const LiveProcess& process) {
  std::error_code unseen;
  return !process.recorder->isInOtherContainer() &&
         std::filesystem::equivalent("/", ProcessView(process.pid()).reach("/"), unseen);
}

class AttachCommand : public Command {
 public:
  void declare(Usage& usage) override {
    choice_.declare(usage);
    options_.declareTriggers(usage);
  }

  ExitCode run() override {
    constexpr std::chrono::seconds kTimeLimit{120};
    RecorderSettings settings = options_.settings();
    LiveProcess process = choice_.process();
    try {
      if (!process.whyUnrecorded().empty()) process.attach(kTimeLimit);
    } catch (const Error& error) {
      throw Error(fmt::format("process {}: {}. `gcdump collect --pause` takes dumps without it.",
                              process.pid(), error.what()));
    }
    const bool isBeside = sharesOurFiles(process);
    if (settings.hasTriggers() && settings.outputFolder.empty() && isBeside)
      settings.outputFolder = std::filesystem::current_path();
    try {
      const RecorderStatus status = process.recorder->setTriggers(settings);
      printResult(fmt::format("Process {} ({}) is recorded. Automatic dumps go to {}{}.\n", process.pid(),
                              printable(status.program), printable(status.outputFolder),
                              isBeside ? "" : " in its container"));
    } catch (const Error& error) {
      throw Error(
          fmt::format("process {} is recorded, but its triggers are as before: {}. Choose a folder with -o.",
                      process.pid(), error.what()));
    }
    return ExitCode::Done;
  }

 private:
  ProcessChoice choice_;
  RecorderOptions options_;
};

class DetachCommand : public Command {
 public:
  void declare(Usage& usage) override { choice_.declare(usage); }

  ExitCode run() override {
    const LiveProcess process = choice_.process();
    try {
      if (!process.recorder) throw Error("it has no recorder");
      process.recorder->detach();
    } catch (const Error& error) {
      throw Error(fmt::format("nothing was detached from process {}: {}", process.pid(), error.what()));
    }
    printResult(
        fmt::format("Process {} ({}) is no longer recorded.\n", process.pid(), printable(process.program())));
    return ExitCode::Done;
  }

 private:
  ProcessChoice choice_;
};

const Registration<AttachCommand> kAttachRegistration(
    {"attach", CommandGroup::Record, "Load the recorder into a running process, or change its triggers",
     "gcdump attach -n App --every 5m -o dumps\ngcdump attach -p 4711 --when-memory 80%"});
const Registration<DetachCommand> kDetachRegistration({"detach", CommandGroup::Record,
                                                       "Take an attached recorder's hooks out again",
                                                       "gcdump detach -n App"});

}  // namespace
}  // namespace gcdump
