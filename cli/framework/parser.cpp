#include "cli/framework/parser.hpp"

#include <CLI/CLI.hpp>
#include <algorithm>
#include <charconv>

#include "analyzer/text/suggestions.hpp"
#include "cli/framework/console.hpp"
#include "dumpfmt/base/error.hpp"

namespace gcdump {
namespace {

CLI::Option* bindOption(CLI::App& app, const Parameter& parameter, bool* value) {
  return app.add_flag(parameter.names, *value, parameter.help);
}

CLI::Option* bindOption(CLI::App& app, const Parameter& parameter, std::uint64_t* value) {
  // CLI11's own conversion reads "010" as octal and wraps negative numbers around.
  const auto assign = [value, names = parameter.names](const std::string& text) {
    const char* end = text.data() + text.size();
    const auto [stop, error] = std::from_chars(text.data(), end, *value);
    if (error != std::errc{} || stop != end) throw Error(names + " takes a whole number, not '" + text + "'");
  };
  return app.add_option_function<std::string>(parameter.names, assign, parameter.help);
}

CLI::Option* bindOption(CLI::App& app, const Parameter& parameter, std::string* value) {
  return app.add_option(parameter.names, *value, parameter.help);
}

CLI::Option* bindOption(CLI::App& app, const Parameter& parameter, std::vector<std::string>* values) {
  CLI::Option* option = app.add_option(parameter.names, *values, parameter.help);
  return parameter.names.starts_with('-') ? option->allow_extra_args(false) : option;
}

void declareParameter(CLI::App& app, const Parameter& parameter) {
  CLI::Option* option =
      std::visit([&](auto* value) { return bindOption(app, parameter, value); }, parameter.value);
  option->type_name(parameter.valueName)->required(parameter.isRequired);
  if (parameter.isHidden) option->group("");
  if (parameter.choices.empty()) return;
  option->transform(CLI::IsMember(parameter.choices, CLI::ignore_case).description(""));
  option->type_name(CLI::detail::join(parameter.choices, "|"));
}

/// CLI11 never sees the command after `--`, so its usage line would leave that out.
class UsageWithCommand : public CLI::Formatter {
 public:
  std::string make_usage(const CLI::App* app, std::string name) const override {
    return CLI::detail::trim_copy(Formatter::make_usage(app, std::move(name))) + " -- COMMAND...\n";
  }
};

void refuseUnknownOptions(const CLI::App& app, const std::vector<std::string>& extras) {
  if (extras.empty()) return;
  std::vector<std::string> known;
  for (const CLI::Option* option : app.get_options()) {
    for (const std::string& name : option->get_lnames()) known.push_back("--" + name);
  }
  throw Error("unexpected argument '" + extras.front() + "'." + didYouMean(extras.front(), known) + " See `" +
              app.get_name() + " --help`.");
}

}  // namespace

bool parseArguments(const CommandInfo& info, Command& command, std::vector<std::string> arguments) {
  Usage usage;
  command.declare(usage);
  if (usage.commandLine != nullptr) {
    const auto dashes = std::ranges::find(arguments, "--");
    if (dashes != arguments.end()) usage.commandLine->assign(dashes + 1, arguments.end());
    arguments.erase(dashes, arguments.end());
  }

  CLI::App app(info.summary + ".", "gcdump " + info.name);
  app.allow_extras();
  if (usage.commandLine != nullptr) app.formatter(std::make_shared<UsageWithCommand>());
  app.footer("Example:\n  " + CLI::detail::find_and_replace(info.example, "\n", "\n  "));
  for (const Parameter& parameter : usage.parameters) declareParameter(app, parameter);
  try {
    std::ranges::reverse(arguments);  // CLI11 takes them from the back.
    app.parse(arguments);
  } catch (const CLI::CallForHelp&) {
    printResult(app.help());
    return false;
  } catch (const CLI::ParseError& error) {
    throw Error(std::string(error.what()) + ". See `" + app.get_name() + " --help`.");
  }
  std::vector<std::string> extras = app.remaining();
  std::erase(extras, "--");
  refuseUnknownOptions(app, extras);
  return true;
}

}  // namespace gcdump
