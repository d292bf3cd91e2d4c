#include "analyzer/inspect/stat_report.hpp"
#include "cli/framework/shared_options.hpp"

namespace gcdump {
namespace {

class StatCommand : public Command {
 public:
  void declare(Usage& usage) override {
    usage.add({.names = "DUMP", .value = &dump_, .help = kDumpHelp, .isRequired = true});
    usage.add({"--top", &top_, "How many types text and Markdown list; 0 for all. Default: 30", "N"});
    output_.declare(usage, {"text", "json", "csv", "markdown"});
    input_.declare(usage);
  }

  ExitCode run() override {
    const Heap heap = input_.open(dump_);
    output_.deliver(statReport(heap, top_, output_.format(), output_.style()),
                    heap.snapshot().provenance.warnings);
    return ExitCode::Done;
  }

 private:
  std::string dump_;
  std::uint64_t top_ = 30;
  InputOptions input_;
  OutputOptions output_;
};

const Registration<StatCommand> kStatRegistration({"stat", CommandGroup::Explore,
                                                   "Count live objects and bytes per type",
                                                   "gcdump stat a.dump"});

}  // namespace
}  // namespace gcdump
