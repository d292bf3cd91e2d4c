// How a subcommand declares itself. Only parser.cpp knows the parsing library, which is slow to compile.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <variant>
#include <vector>

namespace gcdump {

enum class ExitCode : int {
  Done = 0,
  Found = 1,          ///< `check` found a leak, or `verify` a broken heap.
  Unusable = 2,       ///< Bad usage, unreadable input, or too little evidence to judge.
  CommandFailed = 3,  ///< The command under `check` failed.
};

/// One flag, option or positional argument, bound to the variable that receives it.
struct Parameter {
  /// "-o,--output" for an option, "DUMP" for a positional argument.
  std::string names;
  /// A bool is a flag. A vector takes an option again and again, or all remaining positional arguments.
  std::variant<bool*, std::string*, std::uint64_t*, std::vector<std::string>*> value;
  std::string help;
  std::string valueName;  ///< "FILE"
  std::vector<std::string> choices;
  bool isRequired = false;
  /// For gcdump's own use: left out of help, the manual and completions.
  bool isHidden = false;
};

struct Usage {
  std::vector<Parameter> parameters;
  /// Receives what follows `--`, untouched. Null for a command that runs no other.
  std::vector<std::string>* commandLine = nullptr;

  void add(Parameter parameter) { parameters.push_back(std::move(parameter)); }
};

class Command {
 public:
  virtual ~Command() = default;
  virtual void declare(Usage& usage) = 0;
  /// An Error that leaves here is printed, and ends the program with ExitCode::Unusable.
  virtual ExitCode run() = 0;
};

/// The headings of `gcdump --help`, in order.
enum class CommandGroup : std::uint8_t { Record, FindLeaks, Explore, Other };

struct CommandInfo {
  std::string name;
  CommandGroup group = CommandGroup::Other;
  std::string summary;  ///< One line without a full stop.
  std::string example;  ///< One or more lines, each a whole command.
  std::function<std::unique_ptr<Command>()> create;
};

/// Every command of the program. Ordered by group and name once main() has started.
std::vector<CommandInfo>& commands();

/// Each command's file defines one constant of this type, which adds the command to commands().
template <class T>
struct Registration {
  explicit Registration(CommandInfo info) {
    info.create = [] { return std::make_unique<T>(); };
    commands().push_back(std::move(info));
  }
};

}  // namespace gcdump
