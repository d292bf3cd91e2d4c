#include <fcntl.h>
#include <fmt/format.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <csignal>
#include <cstring>

#include "analyzer/compare/engine_comparison.hpp"
#include "cli/framework/console.hpp"
#include "cli/framework/shared_options.hpp"
#include "cli/launch/launch.hpp"
#include "cli/launch/scoped_resources.hpp"
#include "dumpfmt/os/procfs.hpp"

namespace gcdump {
namespace {

bool engineHasFlavour(const std::string& engine, const std::string& flavour) {
  return engine == "zero" ? flavour == "workstation" : flavour != "datas" || engine == kStockEngine;
}

/// Variables take precedence over the program's runtimeconfig.json.
Environment environmentOf(const Contestant& contestant, const std::string& library) {
  Environment environment = recorderEnvironment(
      {.engine = contestant.engine, .printsStats = true, .atOutOfMemory = false}, library);
  const auto set = [&](const char* name, bool isOn) { environment.emplace_back(name, isOn ? "1" : "0"); };
  set("DOTNET_gcServer", contestant.flavour == "server" || contestant.flavour == "datas");
  set("DOTNET_gcConcurrent", contestant.flavour != "workstation");
  set("DOTNET_GCDynamicAdaptationMode", contestant.flavour == "datas");
  return environment;
}

double cpuSecondsOfChildren() {
  rusage usage{};
  getrusage(RUSAGE_CHILDREN, &usage);
  const auto seconds = [](timeval time) {
    return static_cast<double>(time.tv_sec * 1'000'000 + time.tv_usec) / 1e6;
  };
  return seconds(usage.ru_utime) + seconds(usage.ru_stime);
}

/// Every run gets the same input: a file from its start, and otherwise none.
Descriptor inputForRun() {
  struct stat status {};
  const bool isFile = fstat(STDIN_FILENO, &status) == 0 && S_ISREG(status.st_mode);
  if (isFile && lseek(STDIN_FILENO, 0, SEEK_SET) == 0)
    return Descriptor(fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0));
  return Descriptor(open("/dev/null", O_RDONLY | O_CLOEXEC));
}

MeasuredRun measureRun(const std::vector<std::string>& command, Environment environment) {
  const TemporaryFolder folder("gcdump-compare-");
  environment.emplace_back(kFiguresFolderVariable, folder.path());
  const Redirection input(STDIN_FILENO, inputForRun().get());
  const Redirection output(STDOUT_FILENO, STDERR_FILENO);

  const double cpuBefore = cpuSecondsOfChildren();
  const auto start = std::chrono::steady_clock::now();
  MeasuredRun run{.exitCode = runAndWait(command, environment)};
  run.wallSeconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  run.cpuSeconds = cpuSecondsOfChildren() - cpuBefore;
  for (const std::string& name : namesIn(folder.path())) {
    const std::string bytes = readKernelFile(folder.path() + "/" + name);
    if (bytes.size() == sizeof(RunFigures))
      std::memcpy(&run.processes.emplace_back(), bytes.data(), bytes.size());
  }
  return run;
}

class CompareCommand : public Command {
 public:
  void declare(Usage& usage) override {
    usage.add({"--engine", &engines_, "Only this engine; may be repeated", "", allEngines_});
    usage.add({"--flavour", &flavours_, "Only this flavour; may be repeated", "", allFlavours_});
    usage.add(
        {"--runs", &runs_, "Run each N times in turn, and show the run of median time. Default: 1", "N"});
    output_.declare(usage, {"text", "json", "csv", "markdown", "html"});
    usage.commandLine = &command_;
  }

  ExitCode run() override {
    if (command_.empty())
      throw Error("name the program after `--`, as in `gcdump compare -- dotnet App.dll`");
    if (runs_ == 0) throw Error("--runs takes a whole number above 0");
    EngineComparison comparison{fmt::format("{}", fmt::join(command_, " ")), chooseContestants()};
    for (std::uint64_t round = 0; round < runs_; ++round) {
      for (Contestant& contestant : comparison.contestants) {
        printNote("running under " + contestant.engine + " " + contestant.flavour);
        contestant.runs.push_back(
            measureRun(command_, environmentOf(contestant, recorderForCommand(command_))));
        const int signal = contestant.runs.back().exitCode - 128;
        if (signal == SIGINT || signal == SIGTERM || signal == SIGHUP)
          throw Error("the command was interrupted");
      }
    }
    if (!comparison.hasFigures()) {
      throw Error("no .NET 10 process exited normally under `" + comparison.command +
                  "`, so there is nothing to compare");
    }
    output_.deliver(comparison.render(output_.format(), output_.style()), comparison.warnings());
    return ExitCode::Done;
  }

 private:
  std::vector<Contestant> chooseContestants() const {
    const auto isChosen = [](const std::vector<std::string>& chosen, const std::string& name) {
      return chosen.empty() || std::ranges::find(chosen, name) != chosen.end();
    };
    std::vector<Contestant> contestants;
    for (const std::string& engine : allEngines_) {
      for (const std::string& flavour : allFlavours_) {
        if (isChosen(engines_, engine) && isChosen(flavours_, flavour) && engineHasFlavour(engine, flavour)) {
          contestants.push_back({engine, flavour});
        }
      }
    }
    if (contestants.empty()) throw Error("only stock has the flavour datas, and zero has only workstation");
    return contestants;
  }

  const std::vector<std::string> allEngines_{kStockEngine, "generational", "zero"};
  const std::vector<std::string> allFlavours_{"workstation", "background", "server", "datas"};
  std::vector<std::string> engines_;
  std::vector<std::string> flavours_;
  std::uint64_t runs_ = 1;
  OutputOptions output_;
  std::vector<std::string> command_;
};

const Registration<CompareCommand> kCompareRegistration(
    {"compare", CommandGroup::Record, "Run a program under each collector and compare them",
     "gcdump compare -- dotnet App.dll\ngcdump compare --flavour server -o chart.html -- dotnet App.dll"});

}  // namespace
}  // namespace gcdump
