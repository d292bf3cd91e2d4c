#include "analyzer/text/escape.hpp"
#include "cli/framework/console.hpp"
#include "cli/launch/launch.hpp"
#include "cli/launch/recorder_files.hpp"
#include "cli/launch/recorder_options.hpp"
#include "dumpfmt/base/error.hpp"

namespace gcdump {
namespace {

/// In double quotes, with `escape` before each `special` character, besides the usual two.
std::string quotedSetting(const std::string& text, char special, char escape) {
  std::string quoted = "\"";
  for (const char letter : text) {
    if (letter == '"' || letter == '\\') quoted += '\\';
    if (letter == special) quoted += escape;
    quoted += letter;
  }
  return quoted + '"';
}

class EnvCommand : public Command {
 public:
  void declare(Usage& usage) override {
    usage.add({"--format",
               &format_,
               "Default: plain, one NAME=value to a line",
               "",
               {"plain", "shell", "dockerfile", "systemd"}});
    usage.add(
        {"--platform", &platform_, "Where the program runs. Default: " + platform_, "", platformNames()});
    options_.declare(usage);
  }

  ExitCode run() override {
    const RecorderSettings settings = options_.settings();
    std::string lines;
    for (const auto& [name, value] : recorderEnvironment(settings, lastingRecorderLibrary(platform_))) {
      if (value.find('\n') != std::string::npos) throw Error(name + " cannot hold a line break");
      if (!value.empty()) lines += lineFor(name, value) + "\n";
    }
    printResult(lines);
    return ExitCode::Done;
  }

 private:
  std::string lineFor(const std::string& name, const std::string& value) const {
    if (format_ == "shell") return "export " + name + "=" + shellWord(value);
    if (format_ == "dockerfile") return "ENV " + name + "=" + quotedSetting(value, '$', '\\');
    if (format_ == "systemd") return "Environment=" + quotedSetting(name + "=" + value, '%', '%');
    return name + "=" + value;
  }

  RecorderOptions options_;
  std::string format_;
  std::string platform_ = platformNameOf({});
};

const Registration<EnvCommand> kEnvRegistration(
    {"env", CommandGroup::Record, "Print the variables that turn the recorder on",
     "gcdump env --format dockerfile --when-heap 2GB -o /dumps\neval \"$(gcdump env --format shell)\""});

}  // namespace
}  // namespace gcdump
