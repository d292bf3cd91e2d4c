// `diff`, and `leaks`, which is the same for a series of one.
#include "analyzer/html/heap_page.hpp"
#include "analyzer/inspect/diff_report.hpp"
#include "cli/framework/dump_choice.hpp"
#include "cli/framework/shared_options.hpp"

namespace gcdump {
namespace {

class DiagnosingCommand : public Command {
 protected:
  void declareOptions(Usage& usage) {
    output_.declare(usage, {"text", "json", "csv", "markdown", "html"});
    policy_.declare(usage);
    input_.declare(usage);
  }

  ExitCode report(const std::vector<std::string>& dumps, std::size_t top) const {
    const Policy policy = policy_.read();
    const std::vector<Series> lives = openLives(dumps, input_.openOptions(policy.code));
    const auto [series, diagnosis] = diagnose(lives, {policy.patterns});
    const Format format = output_.format();
    output_.deliver(format == Format::Html ? renderHtml(series, diagnosis)
                                           : diffReport(series, diagnosis, top, format, output_.style()),
                    diagnosis.warnings);
    return ExitCode::Done;
  }

 private:
  PolicyOptions policy_;
  InputOptions input_;
  OutputOptions output_;
};

class DiffCommand : public DiagnosingCommand {
 public:
  void declare(Usage& usage) override {
    usage.add({.names = "DUMPS",
               .value = &dumps_,
               .help = "Two or more dumps of any kinds, or folders of them",
               .isRequired = true});
    usage.add({"--top", &top_, "How many changed types text and Markdown list; 0 for all. Default: 15", "N"});
    declareOptions(usage);
  }

  ExitCode run() override {
    const std::vector<std::string> dumps = dumpsAmong(dumps_);
    if (dumps.size() < 2)
      throw Error("diff needs at least two dumps. For what one dump shows, run `gcdump leaks`.");
    return report(dumps, top_);
  }

 private:
  std::vector<std::string> dumps_;
  std::uint64_t top_ = 15;
};

class LeaksCommand : public DiagnosingCommand {
 public:
  void declare(Usage& usage) override {
    usage.add({.names = "DUMP", .value = &dump_, .help = kDumpHelp, .isRequired = true});
    declareOptions(usage);
  }

  ExitCode run() override { return report({dump_}, 0); }

 private:
  std::string dump_;
};

const Registration<DiffCommand> kDiffRegistration(
    {"diff", CommandGroup::FindLeaks, "Show what grew between dumps, who holds it and how to fix it",
     "gcdump diff a.dump b.dump\ngcdump diff dumps/ -o report.html"});
const Registration<LeaksCommand> kLeaksRegistration(
    {"leaks", CommandGroup::FindLeaks,
     "Show what holds the memory in one dump, and what has been accumulating", "gcdump leaks a.dump"});

}  // namespace
}  // namespace gcdump
