#include <fmt/core.h>

#include <filesystem>
#include <nlohmann/json.hpp>
#include <optional>

#include "analyzer/check/check_report.hpp"
#include "analyzer/graph/lookup.hpp"
#include "analyzer/text/escape.hpp"
#include "cli/framework/console.hpp"
#include "cli/framework/dump_choice.hpp"
#include "cli/framework/shared_options.hpp"
#include "cli/launch/checked_run.hpp"
#include "cli/launch/host_questions.hpp"
#include "dumpfmt/base/file.hpp"
#include "dumpfmt/protocol/settings.hpp"

namespace gcdump {
namespace {

const std::vector<std::string> kCheckFormats = {"text",  "json",  "markdown", "html",
                                                "junit", "sarif", "github"};

class CheckCommand : public Command {
 public:
  void declare(Usage& usage) override {
    usage.commandLine = &command_;
    usage.add({"DUMPS", &inputs_,
               "Without a command: two or more dumps, a folder of them, or a run that was kept"});
    policy_.declare(usage);
    usage.add({"--baseline", &baselinePath_, "Fail only on findings that this file does not list", "FILE"});
    usage.add({"--update-baseline", &updatesBaseline_, "Write this run's findings to the baseline"});
    usage.add({"--add-to-baseline", &addsToBaseline_, "The same, but keep what it already lists"});
    output_.declare(usage, kCheckFormats);
    usage.add({"--report", &extraReports_, "Also write a report in this format; repeatable", "FORMAT=FILE"});
    usage.add({"--dumps", &keptFolder_, "Where a failed run's dumps are kept. Default: gcdump-dumps", "DIR"});
    usage.add({"--keep-dumps", &alwaysKeeps_, "Keep the dumps of a run that passes, too"});
    usage.add({"--engine",
               &engine_,
               "The collector that the command runs on. Default: stock",
               "",
               {kStockEngine, "generational", "zero"}});
    usage.add({.names = "--collected", .value = &weakHandle_, .isHidden = true});
    usage.add({.names = "--repetitions", .value = &repetitions_, .isHidden = true});
    input_.declare(usage);
  }

  ExitCode run() override {
    // Every mistake in the arguments is found before a long command starts.
    updatesBaseline_ |= addsToBaseline_;
    checkArguments();
    const Policy policy = policy_.read();
    code_ = policy.code;
    Baseline baseline = readBaseline();

    std::optional<CheckedRun> run;
    const int status = command_.empty() ? 0 : record(run.emplace(), policy);
    const std::vector<Judgement> judgements = judge(run ? std::vector{run->folder()} : inputs_, policy);
    const auto reportWith = [&](const Baseline& accepted) {
      CheckReport report = CheckReport::of(judgements, policy, accepted);
      report.commandStatus = status;
      return report;
    };
    if (updatesBaseline_) update(baseline, reportWith({}));
    CheckReport report = reportWith(baseline);
    if (run) keepDumps(*run, report);
    deliver(report);

    if (status != 0) return ExitCode::CommandFailed;
    if (report.count(Outcome::Fails) > 0) return ExitCode::Found;
    return report.passes() ? ExitCode::Done : ExitCode::Unusable;
  }

 private:
  static bool isRecordedRun(const std::vector<std::string>& inputs) {
    return inputs.size() == 1 && std::filesystem::is_directory(inputs.front()) &&
           !readRecordings(inputs.front()).empty();
  }

  static std::pair<std::string, std::string> formatAndPath(const std::string& extra) {
    const std::size_t equals = std::min(extra.find('='), extra.size());
    if (std::ranges::count(kCheckFormats, extra.substr(0, equals)) == 0 || equals + 1 >= extra.size()) {
      throw Error(
          "--report takes text, json, markdown, html, junit, sarif or github, then = and a file, not '" +
          extra + "'");
    }
    return {extra.substr(0, equals), extra.substr(equals + 1)};
  }

  void checkArguments() const {
    if (!command_.empty() && !inputs_.empty()) throw Error("check takes either dumps or a command, not both");
    if (command_.empty() && !isRecordedRun(inputs_) && dumpsAmong(inputs_).size() < 2 &&
        (weakHandle_.empty() || inputs_.empty())) {
      throw Error("check needs a command, as in `gcdump check -- dotnet test`, or at least two dumps");
    }
    if (!inputs_.empty() && inputs_.front() == "dotnet")
      throw Error("put -- before the command: gcdump check -- dotnet ...");
    if (updatesBaseline_ && baselinePath_.empty())
      throw Error(fmt::format("--{}-baseline needs --baseline FILE", addsToBaseline_ ? "add-to" : "update"));
    std::ranges::for_each(extraReports_, formatAndPath);
    output_.formatName();
  }

  bool isStdoutForAProgram() const {
    return output_.writesToStdout() && output_.formatName() != "text" && output_.formatName() != "github";
  }

  Baseline readBaseline() const {
    if (baselinePath_.empty()) return {};
    if (!std::filesystem::exists(baselinePath_)) {
      if (updatesBaseline_) return {};
      throw Error("there is no baseline " + baselinePath_ + "; add --update-baseline to write it");
    }
    return Baseline::parse(asText(MappedFile::open(baselinePath_)->bytes()), baselinePath_);
  }

  /// A recording's dumps are read once and then deleted, so their indexes are not worth caching.
  OpenOptions optionsFor(const std::vector<std::string>& inputs) const {
    OpenOptions options = input_.openOptions(code_);
    if (!command_.empty() || isRecordedRun(inputs) || repetitions_ != 0 || !weakHandle_.empty())
      options.usesCache = false;
    return options;
  }

  int record(const CheckedRun& run, const Policy& policy) {
    const OpenOptions options = optionsFor({});
    const HostQuestions questions(run.folder(), [&](const std::string& recording) {
      return judgeEarly(readRecordings(recording).at(0), policy, options, judged_);
    });
    return run.run(command_, engine_, isStdoutForAProgram());
  }

  std::vector<Judgement> judge(const std::vector<std::string>& inputs, const Policy& policy) const {
    const OpenOptions options = optionsFor(inputs);
    if (!command_.empty() || isRecordedRun(inputs))
      return judgeRecordings(readRecordings(inputs.front()), policy, options, judged_);
    if (!weakHandle_.empty())
      return {judgeCollection(Heap(inputs.front(), options), parseAddress(weakHandle_))};
    if (repetitions_ != 0) return {judgeRepetitions(Series::open(inputs, options), repetitions_)};
    return {judgeDumps(openLives(dumpsAmong(inputs), options), policy)};
  }

  void update(Baseline& baseline, const CheckReport& withoutBaseline) const {
    if (!withoutBaseline.errors().empty()) {
      printWarning(baselinePath_ + " is left as it was, because this run may have missed findings.");
      return;
    }
    Baseline updated = addsToBaseline_ ? baseline : Baseline{};
    for (const CheckedFinding& each : withoutBaseline.findings) {
      if (each.isShown()) updated.add(each.finding);
    }
    writeReport(baselinePath_, updated.text());
    baseline = std::move(updated);
  }

  void keepDumps(const CheckedRun& run, CheckReport& report) const {
    std::string kept;
    try {
      if (alwaysKeeps_ || report.count(Outcome::Fails) > 0) kept = run.keepIn(keptFolder_);
    } catch (const std::exception& error) {
      report.warnings.push_back(fmt::format("The dumps could not be kept: {}", error.what()));
    }
    report.moveDumps(run.folder(), kept);
    if (!kept.empty()) printNote("The dumps are kept in " + shellWord(kept));
  }

  std::string render(const CheckReport& report, const std::string& format, const Style& style) const {
    if (format == "json") return renderJson(report.json());
    if (format == "markdown") return report.markdown();
    if (format == "html") return report.html(optionsFor(inputs_));
    if (format == "junit") return report.junit();
    if (format == "sarif") return report.sarif(GCDUMP_VERSION);
    return format == "github" ? report.github() : report.text(style);
  }

  void deliver(const CheckReport& report) const {
    for (const std::string& error : report.errors()) printError(error);
    output_.deliver(render(report, output_.formatName(), output_.style()), report.warnings);
    // A log should say why the build failed, wherever the report went.
    if (!output_.writesToStdout()) printResult(report.text());
    for (const std::string& extra : extraReports_) {
      const auto [format, path] = formatAndPath(extra);
      if (const auto folder = std::filesystem::path(path).parent_path(); !folder.empty())
        create_directories(folder);
      writeReport(path, render(report, format, {}));
    }
  }

  std::vector<std::string> command_;
  std::vector<std::string> inputs_;
  std::string baselinePath_;
  bool updatesBaseline_ = false;
  bool addsToBaseline_ = false;
  std::vector<std::string> extraReports_;
  std::string keptFolder_ = "gcdump-dumps";
  bool alwaysKeeps_ = false;
  std::string engine_ = kStockEngine;
  // What GcDump.Testing asks.
  std::string weakHandle_;
  std::uint64_t repetitions_ = 0;
  JudgedHosts judged_;
  PolicyOptions policy_;
  CodeSettings code_;
  InputOptions input_;
  OutputOptions output_;
};

const Registration<CheckCommand> kCheckRegistration(
    {"check", CommandGroup::FindLeaks, "Fail the build when tests, a program or a series of dumps leak",
     "gcdump check -- dotnet test\ngcdump check --report junit=leaks.xml -- dotnet App.dll\n"
     "gcdump check a.dump b.dump c.dump"});

}  // namespace
}  // namespace gcdump
