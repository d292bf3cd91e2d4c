// `completions` and `manual`: what a package installs beside the program.
#include "cli/framework/command.hpp"
#include "cli/framework/console.hpp"
#include "cli/framework/self_description.hpp"

namespace gcdump {
namespace {

class CompletionsCommand : public Command {
 public:
  void declare(Usage& usage) override {
    usage.add({"SHELL", &shell_, "The shell to complete for", "", {"bash", "zsh", "fish"}, true});
  }

  ExitCode run() override {
    printResult(completionScript(shell_));
    return ExitCode::Done;
  }

 private:
  std::string shell_;
};

class ManualCommand : public Command {
 public:
  void declare(Usage& /*usage*/) override {}

  ExitCode run() override {
    printResult(manualPage());
    return ExitCode::Done;
  }
};

const Registration<CompletionsCommand> kCompletionsRegistration({"completions", CommandGroup::Other,
                                                                 "Print a shell's completion script",
                                                                 "source <(gcdump completions bash)"});
const Registration<ManualCommand> kManualRegistration({"manual", CommandGroup::Other, "Print the manual page",
                                                       "gcdump manual | man -l -"});

}  // namespace
}  // namespace gcdump
