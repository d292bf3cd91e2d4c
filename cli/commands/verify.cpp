#include "analyzer/inspect/verification.hpp"
#include "cli/framework/shared_options.hpp"

namespace gcdump {
namespace {

class VerifyCommand : public Command {
 public:
  void declare(Usage& usage) override {
    usage.add({.names = "DUMP", .value = &dump_, .help = kDumpHelp, .isRequired = true});
    output_.declare(usage, {"text", "json"});
    input_.declare(usage);
  }

  ExitCode run() override {
    OpenOptions options = input_.openOptions();
    options.usesCache = false;  // It is the file that is in question.
    const Verification result = verifySnapshot(Heap(dump_, options).snapshot());
    output_.deliver(result.report(output_.format()), result.warnings);
    return result.isSound() ? ExitCode::Done : ExitCode::Found;
  }

 private:
  std::string dump_;
  InputOptions input_;
  OutputOptions output_;
};

const Registration<VerifyCommand> kVerifyRegistration({"verify", CommandGroup::Other,
                                                       "Check the integrity of a file and of the heap in it",
                                                       "gcdump verify a.dump"});

}  // namespace
}  // namespace gcdump
