#include "analyzer/inspect/heap_report.hpp"
#include "cli/framework/shared_options.hpp"

namespace gcdump {
namespace {

class HeapCommand : public Command {
 public:
  void declare(Usage& usage) override {
    usage.add({.names = "DUMP", .value = &dump_, .help = kDumpHelp, .isRequired = true});
    output_.declare(usage, {"text", "json"});
    input_.declare(usage);
  }

  ExitCode run() override {
    const Heap heap = input_.open(dump_);
    output_.deliver(heapReport(heap, output_.format(), output_.style()), heap.snapshot().provenance.warnings);
    return ExitCode::Done;
  }

 private:
  std::string dump_;
  InputOptions input_;
  OutputOptions output_;
};

const Registration<HeapCommand> kHeapRegistration(
    {"heap", CommandGroup::Explore, "Show generations, fragmentation, cards, handles and finalization",
     "gcdump heap a.dump"});

}  // namespace
}  // namespace gcdump
