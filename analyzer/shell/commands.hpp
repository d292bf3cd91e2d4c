// The shell's commands. Each is defined beside its code, and listed in shell.cpp.
#pragma once

#include "analyzer/shell/arguments.hpp"
#include "analyzer/shell/session.hpp"

namespace gcdump {

struct ShellCommand {
  /// For `maxOperands`: the rest of the line is one operand, and has no flags.
  static constexpr std::size_t kWholeLine = SIZE_MAX;

  std::string_view name;
  std::string_view alias;
  std::string_view operands;  ///< As help shows them: "[START [END]]".
  std::size_t minOperands = 0;
  std::size_t maxOperands = 0;
  std::string_view summary;
  std::string_view example;
  std::vector<ShellFlag> flags;
  void (*run)(ShellSession& session, const ShellArguments& arguments) = nullptr;
};

ShellCommand dumpHeapCommand();
ShellCommand dumpObjCommand();
ShellCommand dumpArrayCommand();
ShellCommand dumpDelegateCommand();
ShellCommand gcRootCommand();
ShellCommand pathToCommand();
ShellCommand referrersCommand();
ShellCommand dominatorsCommand();
ShellCommand objSizeCommand();
ShellCommand gcWhereCommand();
ShellCommand finalizeQueueCommand();
ShellCommand gcHandlesCommand();
ShellCommand eeHeapCommand();
ShellCommand verifyHeapCommand();
ShellCommand leaksCommand();
ShellCommand sqlCommand();

}  // namespace gcdump
