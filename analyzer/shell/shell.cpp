#include "analyzer/shell/shell.hpp"

#include <fmt/core.h>

#include "analyzer/graph/type_totals.hpp"
#include "analyzer/shell/commands.hpp"
#include "analyzer/text/caseless.hpp"
#include "analyzer/text/escape.hpp"
#include "analyzer/text/source_names.hpp"
#include "analyzer/text/suggestions.hpp"

namespace gcdump {
namespace {

constexpr std::string_view kBlanks = " \t\r\n";

void runHelp(ShellSession& session, const ShellArguments& arguments);

void runExit(ShellSession& session, const ShellArguments& /*arguments*/) {
  session.isOver = true;
}

const std::vector<ShellCommand>& shellCommands() {
  static const std::vector<ShellCommand> kCommands = {
      dumpHeapCommand(),
      dumpObjCommand(),
      dumpArrayCommand(),
      dumpDelegateCommand(),
      gcRootCommand(),
      pathToCommand(),
      referrersCommand(),
      dominatorsCommand(),
      objSizeCommand(),
      gcWhereCommand(),
      finalizeQueueCommand(),
      gcHandlesCommand(),
      eeHeapCommand(),
      verifyHeapCommand(),
      leaksCommand(),
      sqlCommand(),
      {"help",
       "soshelp",
       "[COMMAND]",
       0,
       1,
       "List the commands, or explain one",
       "help dumpheap",
       {},
       runHelp},
      {"exit", "q", "", 0, 0, "Leave the shell, as do quit and Ctrl-D", "exit", {}, runExit}};
  return kCommands;
}

const ShellCommand* findCommand(std::string_view name) {
  if (equalsIgnoringCase(name, "quit")) name = "exit";
  const auto found = std::ranges::find_if(shellCommands(), [&](const ShellCommand& command) {
    return equalsIgnoringCase(command.name, name) ||
           (!name.empty() && equalsIgnoringCase(command.alias, name));
  });
  return found != shellCommands().end() ? &*found : nullptr;
}

const ShellCommand& commandNamed(std::string_view name) {
  if (const ShellCommand* command = findCommand(name)) return *command;
  std::vector<std::string> names;
  for (const ShellCommand& command : shellCommands()) names.emplace_back(command.name);
  const std::string suggestion = didYouMean(name, names);
  throw Error(fmt::format("unknown command '{}'.{}", name,
                          suggestion.empty() ? " `help` lists the commands." : suggestion));
}

std::string usageOf(const ShellCommand& command) {
  return fmt::format("{}{}{}{}", command.name, command.flags.empty() ? "" : " [FLAGS]",
                     command.operands.empty() ? "" : " ", command.operands);
}

void runHelp(ShellSession& session, const ShellArguments& arguments) {
  if (arguments.operands.empty()) {
    for (const ShellCommand& command : shellCommands()) {
      const std::string names =
          fmt::format("{}{}{}", command.name, command.alias.empty() ? "" : ", ", command.alias);
      session.printLine(fmt::format("{:<20}{}", names, command.summary));
    }
    return;
  }
  const ShellCommand& command = commandNamed(arguments.operands.front());
  session.print(fmt::format("{}\n{}\n", session.style().bold(usageOf(command)), command.summary));
  for (const ShellFlag& flag : command.flags) {
    if (!flag.help.empty())
      session.printLine(
          fmt::format("  {:<18}{}", fmt::format("{} {}", flag.name, flag.valueName), flag.help));
  }
  session.printLine(fmt::format("Example: {}", command.example));
}

/// Past a byte order mark, blanks, and what WinDbg and LLDB want before a command.
std::size_t startOfCommand(std::string_view line) {
  std::size_t start = 0;
  for (const std::string_view prefix : {"\xef\xbb\xbf", "!", "sos.", "sos "}) {
    if (startsIgnoringCase(line.substr(start), prefix)) start += prefix.size();
    start = std::min(line.find_first_not_of(kBlanks, start), line.size());
  }
  return start;
}

/// The names that start with `typed`, or failing that, those that do so without their namespace.
std::vector<std::string> typeNamesFrom(const Heap& heap, std::string_view typed) {
  const auto& types = heap.snapshot().types;
  const TypeTotals& totals = heap.totals();
  std::vector<std::string> names;
  for (const bool isShort : {false, true}) {
    for (const TypeId type : types.ids()) {
      const std::string& name = types[type].name;
      if (totals.endOfInstances[type] == 0) continue;
      if (startsIgnoringCase(isShort ? shortTypeName(name) : name, typed)) names.push_back(printable(name));
    }
    if (!names.empty()) break;
  }
  return names;
}

}  // namespace

void runShellLine(ShellSession& session, std::string_view line) {
  line.remove_prefix(startOfCommand(line));
  line = line.substr(0, line.find_last_not_of(kBlanks) + 1);
  if (line.empty() || line.starts_with('#')) return;
  const std::string_view name = line.substr(0, line.find_first_of(kBlanks));
  const std::string_view rest = line.substr(name.size());
  const ShellCommand& command = commandNamed(name);

  const bool isWholeLine = command.maxOperands == ShellCommand::kWholeLine;
  ShellArguments arguments(splitWords(isWholeLine ? "" : rest), command.flags);
  if (isWholeLine && !rest.empty()) arguments.operands.emplace_back(rest);
  if (arguments.operands.size() < command.minOperands || arguments.operands.size() > command.maxOperands) {
    throw Error(fmt::format("usage: {}. For example: {}", usageOf(command), command.example));
  }
  try {
    command.run(session, arguments);
  } catch (const Error&) {
    session.flush();
    throw;
  }
  session.flush();
}

Completion completeShellLine(const Heap& heap, std::string_view line) {
  const std::size_t commandStart = startOfCommand(line);
  const std::size_t commandEnd = line.find(' ', commandStart);
  const ShellCommand* command = findCommand(line.substr(commandStart, commandEnd - commandStart));
  Completion completion{commandEnd == std::string_view::npos ? commandStart : line.size()};
  // A blank after a comma is inside a generic type's name.
  while (completion.start > commandEnd + 1 && commandEnd != std::string_view::npos &&
         (line[completion.start - 1] != ' ' || line[completion.start - 2] == ',')) {
    --completion.start;
  }
  const std::string_view word = line.substr(completion.start);
  const auto offer = [&](std::string_view name) {
    if (startsIgnoringCase(name, word)) completion.candidates.emplace_back(name);
  };

  if (commandEnd == std::string_view::npos || (command != nullptr && command->name == "help")) {
    for (const ShellCommand& each : shellCommands()) offer(each.name);
  } else if (command != nullptr) {
    const auto takesTypeName = [&](const ShellFlag& flag) {
      return flag.valueName == "TYPE" &&
             line.substr(0, completion.start).ends_with(std::string(flag.name) + " ");
    };
    if (std::ranges::any_of(command->flags, takesTypeName)) {
      completion.candidates = typeNamesFrom(heap, word);
    } else {
      for (const ShellFlag& flag : command->flags) {
        if (!flag.help.empty()) offer(flag.name);
      }
    }
  }
  std::ranges::sort(completion.candidates);
  completion.candidates.erase(std::unique(completion.candidates.begin(), completion.candidates.end()),
                              completion.candidates.end());
  return completion;
}

}  // namespace gcdump
