#include "analyzer/shell/shell.hpp"

#include <unistd.h>

#include <csignal>
#include <iostream>

#include "cli/framework/console.hpp"
#include "cli/framework/shared_options.hpp"
#include "cli/prompt/line_editor.hpp"

namespace gcdump {
namespace {

std::atomic<bool> isShellInterrupted = false;

/// Building an index cannot be abandoned halfway, so a second Ctrl-C ends the program.
void interruptShell(int signal) {
  if (!isShellInterrupted.exchange(true)) return;
  std::signal(signal, SIG_DFL);
  std::raise(signal);
}

void converse(ShellSession& session) {
  struct sigaction action {};
  action.sa_handler = interruptShell;
  sigaction(SIGINT, &action, nullptr);
  LineEditor editor([&](std::string_view line) { return completeShellLine(session.heap(), line); });
  printNote("`help` lists the commands. Tab completes commands, flags and type names.");
  while (!session.isOver) {
    isShellInterrupted = false;
    const std::optional<std::string> line = editor.read();
    if (!line) return;
    try {
      runShellLine(session, *line);
    } catch (const Error& failure) {
      printError(failure.what());
    }
  }
}

void runStandardInput(ShellSession& session) {
  for (std::string line; !session.isOver && std::getline(std::cin, line);) runShellLine(session, line);
}

class PromptCommand : public Command {
 public:
  void declare(Usage& usage) override {
    usage.add({.names = "DUMP", .value = &dump_, .help = kDumpHelp, .isRequired = true});
    usage.add({"-c,--command", &lines_, "Run this and exit, with no prompt. May be repeated", "COMMAND"});
    input_.declare(usage);
  }

  ExitCode run() override {
    if (dump_ == "-" && lines_.empty())
      throw Error("with the dump on standard input, give the commands with -c");
    const Heap heap = input_.open(dump_);
    for (const std::string& warning : heap.snapshot().provenance.warnings) printWarning(warning);
    ShellSession session(heap, {.hasColour = stdoutTakesColour()}, printResult, isShellInterrupted);
    for (const std::string& line : lines_) {
      if (!session.isOver) runShellLine(session, line);
    }
    if (lines_.empty()) isatty(STDIN_FILENO) != 0 ? converse(session) : runStandardInput(session);
    return session.foundBrokenHeap ? ExitCode::Found : ExitCode::Done;
  }

 private:
  std::string dump_;
  std::vector<std::string> lines_;
  InputOptions input_;
};

const Registration<PromptCommand> kShellRegistration(
    {"shell", CommandGroup::Explore, "Explore a dump with the commands of SOS",
     "gcdump shell a.dump\ngcdump shell core.1234 -c 'dumpheap -stat -live'"});

}  // namespace
}  // namespace gcdump
