#include "cli/framework/self_description.hpp"

#include <fmt/format.h>

#include "analyzer/text/escape.hpp"
#include "cli/framework/command.hpp"

namespace gcdump {
namespace {

/// Only the names and texts: the variables that the parameters point to are gone.
Usage usageOf(const CommandInfo& info) {
  Usage usage;
  info.create()->declare(usage);
  std::erase_if(usage.parameters, [](const Parameter& parameter) { return parameter.isHidden; });
  usage.add({"-h,--help", static_cast<bool*>(nullptr), "Explain this command"});
  return usage;
}

std::vector<std::string> optionNames(const Parameter& parameter) {
  std::vector<std::string> names;
  for (std::size_t start = 0; parameter.names.starts_with('-') && start < parameter.names.size();) {
    const std::size_t end = std::min(parameter.names.find(',', start), parameter.names.size());
    names.push_back(parameter.names.substr(start, end - start));
    start = end + 1;
  }
  return names;
}

std::string roff(std::string_view text) {
  std::string safe = "\\&";
  for (const char letter : text) {
    if (letter == '-' || letter == '\\') safe += '\\';
    safe += letter;
    if (letter == '\n') safe += "\\&";
  }
  return safe;
}

std::string commandManual(const CommandInfo& info) {
  const Usage usage = usageOf(info);
  std::string synopsis = "gcdump " + info.name + " [OPTIONS]";
  std::string details;
  for (const Parameter& parameter : usage.parameters) {
    const std::vector<std::string> names = optionNames(parameter);
    if (names.empty())
      synopsis += parameter.isRequired ? " " + parameter.names : " [" + parameter.names + "]";
    const std::string value =
        parameter.choices.empty() ? parameter.valueName : fmt::to_string(fmt::join(parameter.choices, "|"));
    details += fmt::format(".TP\n\\fB{}\\fR {}\n{}\n",
                           roff(names.empty() ? parameter.names : fmt::to_string(fmt::join(names, ", "))),
                           roff(value), roff(parameter.help));
  }
  if (usage.commandLine != nullptr) synopsis += " -- COMMAND...";
  return fmt::format(".SS {}\n{}.\n{}.PP\n.EX\n{}\n.EE\n", roff(synopsis), roff(info.summary), details,
                     roff(info.example));
}

std::string bashCompletions() {
  std::string names;
  std::string cases;
  for (const CommandInfo& info : commands()) {
    names += info.name + " ";
    std::vector<std::string> options;
    for (const Parameter& parameter : usageOf(info).parameters) {
      const std::vector<std::string> spellings = optionNames(parameter);
      options.insert(options.end(), spellings.begin(), spellings.end());
      if (parameter.choices.empty()) continue;
      cases +=
          fmt::format("    {},{},*) words='{}' ;;\n", info.name,
                      spellings.empty() ? info.name : spellings.back(), fmt::join(parameter.choices, " "));
    }
    cases += fmt::format("    {},*,-*) words='{}' ;;\n", info.name, fmt::join(options, " "));
  }
  return fmt::format(R"sh(_gcdump() {{
  local command=${{COMP_WORDS[1]}} current=${{COMP_WORDS[COMP_CWORD]}} words=
  if [[ ${{COMP_WORDS[0]##*/}} == gcroot ]]; then command=gcroot; elif ((COMP_CWORD == 1)); then command=; fi
  case $command,${{COMP_WORDS[COMP_CWORD - 1]}},$current in
    ,*) words='{}' ;;
{}  esac
  COMPREPLY=($(compgen -W "$words" -- "$current"))
}}
complete -o default -F _gcdump gcdump gcroot
)sh",
                     names, cases);
}

std::string zshCompletions() {
  std::string names;
  std::string cases;
  for (const CommandInfo& info : commands()) {
    names += " " + shellWord(info.name + ":" + info.summary);
    cases += "  " + info.name + ") _arguments -S";
    for (const Parameter& parameter : usageOf(info).parameters) {
      std::string help = parameter.help;
      std::erase_if(help, [](char letter) { return letter == '[' || letter == ']'; });
      const std::string choices =
          parameter.choices.empty() ? "_files" : fmt::format("({})", fmt::join(parameter.choices, " "));
      const std::string value = std::holds_alternative<bool*>(parameter.value) ? "" : ": :" + choices;
      for (const std::string& name : optionNames(parameter))
        cases += " " + shellWord(fmt::format("*{}[{}]{}", name, help, value));
    }
    cases += " '*: :_files' ;;\n";
  }
  return fmt::format(R"sh(#compdef gcdump gcroot
if [[ $service != gcroot ]]; then
  local -a commands=({})
  ((CURRENT == 2)) && {{ _describe command commands; return; }}
  shift words
  ((CURRENT--))
fi
case ${{words[1]:t}} in
{}esac
)sh",
                     names, cases);
}

std::string fishCompletions() {
  std::string script;
  for (const CommandInfo& info : commands()) {
    script += fmt::format("complete -c gcdump -f -n __fish_use_subcommand -a {} -d {}\n", info.name,
                          shellWord(info.summary));
    for (const Parameter& parameter : usageOf(info).parameters) {
      std::string rest;
      for (const std::string& name : optionNames(parameter))
        rest += name.starts_with("--") ? " -l " + name.substr(2) : " -s " + name.substr(1);
      if (!rest.empty() && !std::holds_alternative<bool*>(parameter.value)) rest += " -r";
      if (!parameter.choices.empty()) rest += fmt::format(" -f -a '{}'", fmt::join(parameter.choices, " "));
      if (rest.empty()) continue;
      rest += " -d " + shellWord(parameter.help) + "\n";
      script += fmt::format("complete -c gcdump -n '__fish_seen_subcommand_from {}'{}", info.name, rest);
      if (info.name == "gcroot") script += "complete -c gcroot" + rest;
    }
  }
  return script;
}

}  // namespace

std::string manualPage() {
  std::string page = R"(.TH GCDUMP 1 "" "gcdump )" GCDUMP_VERSION R"("
.SH NAME
gcdump, gcroot \- find what leaks in a .NET program, who holds it and how to fix it
.SH SYNOPSIS
.B gcdump
COMMAND [OPTIONS]
.br
.B gcroot
ADDRESS [DUMP]
.SH DESCRIPTION
Take two dumps of a growing program and compare them with \fBgcdump diff\fR.
A DUMP is a .dump from gcdump's recorder, a Linux core or a Windows minidump of a .NET process, or a .gcdump file.
It may be compressed, or in a zip or tar. A dash stands for standard input.
.SH COMMANDS
)";
  for (const CommandInfo& info : commands()) page += commandManual(info);
  return page + R"(.SH EXIT STATUS
0 when done; 1 when \fBcheck\fR found a leak or \fBverify\fR a broken heap;
2 for bad usage, unreadable input or too little evidence; 3 when the command under \fBcheck\fR failed.
.SH FILES
Indexes are cached under $XDG_CACHE_HOME/gcdump, which can be deleted at any time.
)";
}

std::string completionScript(const std::string& shell) {
  if (shell == "bash") return bashCompletions();
  return shell == "zsh" ? zshCompletions() : fishCompletions();
}

}  // namespace gcdump
