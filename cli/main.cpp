#include <fmt/core.h>
#include <malloc.h>

#include <algorithm>
#include <array>
#include <new>
#include <tuple>

#include "analyzer/text/suggestions.hpp"
#include "cli/framework/command.hpp"
#include "cli/framework/console.hpp"
#include "cli/framework/parser.hpp"
#include "dumpfmt/base/error.hpp"
#include "dumpfmt/base/ids.hpp"

namespace gcdump {

std::vector<CommandInfo>& commands() {
  static std::vector<CommandInfo> all;
  return all;
}

namespace {

std::string programOverview() {
  constexpr std::array kHeadings = {"Take dumps", "Find leaks", "Explore a heap", "More"};
  std::string text =
      "gcdump finds what leaks in a .NET program, who holds it and how to fix it.\n\n"
      "Usage: gcdump COMMAND [OPTIONS]\n";
  const CommandInfo* previous = nullptr;
  for (const CommandInfo& info : commands()) {
    if (previous == nullptr || previous->group != info.group)
      text += fmt::format("\n{}:\n", kHeadings[raw(info.group)]);
    text += fmt::format("  {:<12} {}\n", info.name, info.summary);
    previous = &info;
  }
  return text +
         "\nExample:\n  gcdump run --every 30s -o dumps -- dotnet App.dll\n  gcdump diff dumps/*.dump\n\n"
         "`gcdump COMMAND --help` explains a command.\n";
}

const CommandInfo& commandNamed(const std::string& name) {
  const auto found = std::ranges::find(commands(), name, &CommandInfo::name);
  if (found != commands().end()) return *found;
  std::vector<std::string> names;
  for (const CommandInfo& info : commands()) names.push_back(info.name);
  throw Error("there is no command '" + name + "'." + didYouMean(name, names) + " See `gcdump --help`.");
}

ExitCode runProgram(std::string_view program, std::vector<std::string> arguments) {
  std::ranges::sort(commands(), {}, [](const CommandInfo& info) { return std::tie(info.group, info.name); });
  if (arguments == std::vector<std::string>{"--version"}) {
    printResult("gcdump " GCDUMP_VERSION "\n");
    return ExitCode::Done;
  }
  if (program.substr(program.rfind('/') + 1) == "gcroot") arguments.insert(arguments.begin(), "gcroot");
  if (arguments.empty()) {
    printNote(programOverview());
    return ExitCode::Unusable;
  }
  if (arguments[0] == "help" || arguments[0] == "--help" || arguments[0] == "-h") {
    if (arguments.size() == 1) {
      printResult(programOverview());
      return ExitCode::Done;
    }
    arguments = {arguments[1], "--help"};
  }
  const CommandInfo& info = commandNamed(arguments[0]);
  const auto command = info.create();
  return parseArguments(info, *command, {arguments.begin() + 1, arguments.end()}) ? command->run()
                                                                                  : ExitCode::Done;
}

}  // namespace
}  // namespace gcdump

int main(int argc, char** argv) {
  // The heap would otherwise grow and shrink in small steps, each a system call.
  mallopt(M_TOP_PAD, 16 << 20);
  mallopt(M_MMAP_THRESHOLD, 1 << 20);
  try {
    return raw(gcdump::runProgram(argv[0], {argv + 1, argv + argc}));
  } catch (const std::bad_alloc&) {
    gcdump::printError("out of memory");
  } catch (const std::exception& error) {
    gcdump::printError(error.what());
  }
  return raw(gcdump::ExitCode::Unusable);
}
