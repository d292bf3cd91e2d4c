// `diff`, and `leaks`, which is the same for a series of one.
#include "analyzer/html/heap_page.hpp"
#include "analyzer/inspect/diff_report.hpp"
#include "cli/framework/shared_options.hpp"

namespace gcdump {
namespace {

class DiagnosingCommand : public Command {
 protected:
  void declareOptions(Usage& usage) {
    output_.declare(usage, {"text", "json", "csv", "markdown", "html"});
    input_.declare(usage);
  }

  ExitCode report(const std::vector<std::string>& dumps, std::size_t top) const {
    const Series series = Series::open(dumps, input_.openOptions());
    const Diagnosis diagnosis = diagnose(series);
    const Format format = output_.format();
    output_.deliver(format == Format::Html ? renderHtml(series, diagnosis)
                                           : diffReport(series, diagnosis, top, format, output_.style()),
                    diagnosis.warnings);
    return ExitCode::Done;
  }

 private:
  InputOptions input_;
  OutputOptions output_;
};

class DiffCommand : public DiagnosingCommand {
 public:
  void declare(Usage& usage) override {
    usage.add({.names = "DUMPS",
               .value = &dumps_,
               .help = "Two or more dumps of one process, of any kinds",
               .isRequired = true});
    usage.add({"--top", &top_, "How many changed types text and Markdown list; 0 for all. Default: 15", "N"});
    declareOptions(usage);
  }

  ExitCode run() override {
    if (dumps_.size() < 2)
      throw Error("diff needs at least two dumps. For what one dump shows, run `gcdump leaks`.");
    return report(dumps_, top_);
  }

 private:
  std::vector<std::string> dumps_;
  std::uint64_t top_ = 15;
};

class LeaksCommand : public DiagnosingCommand {
 public:
  void declare(Usage& usage) override {
    usage.add({.names = "DUMP", .value = &dump_, .help = "A .dump, a core or a .gcdump", .isRequired = true});
    declareOptions(usage);
  }

  ExitCode run() override { return report({dump_}, 0); }

 private:
  std::string dump_;
};

const Registration<DiffCommand> kDiffRegistration(
    {"diff", CommandGroup::FindLeaks, "Show what grew between dumps, who holds it and how to fix it",
     "gcdump diff a.dump b.dump\ngcdump diff dumps/*.dump -o report.html"});
const Registration<LeaksCommand> kLeaksRegistration({"leaks", CommandGroup::FindLeaks,
                                                     "Show the findings that one dump allows",
                                                     "gcdump leaks a.dump"});

}  // namespace
}  // namespace gcdump
