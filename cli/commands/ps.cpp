#include "analyzer/report/table.hpp"
#include "cli/framework/shared_options.hpp"
#include "cli/launch/live_processes.hpp"

namespace gcdump {
namespace {

std::string noteOn(const LiveProcess& process) {
  if (std::string reason = process.whyUnrecorded(); !reason.empty()) return reason;
  const std::string& failure = process.recorder->status().lastFailure;
  if (!failure.empty()) return "its last automatic dump failed: " + failure;
  return process.recorder->isInOtherContainer() ? "in another container" : "";
}

std::vector<Table::Cell> rowOf(const LiveProcess& process) {
  const bool isRecorded = process.whyUnrecorded().empty();
  return {process.pid(),
          process.program(),
          process.runtimeVersion(),
          process.local ? Table::Cell(process.local->residentBytes) : Table::Cell(),
          isRecorded ? process.recorder->status().engine : "none",
          isRecorded ? Table::Cell(process.recorder->status().snapshots) : Table::Cell(),
          noteOn(process)};
}

class PsCommand : public Command {
 public:
  void declare(Usage& usage) override { output_.declare(usage, {"text", "json", "csv", "markdown"}); }

  ExitCode run() override {
    Table table{.headings = {{"pid", "PID", Unit::Plain},
                             {"program", "Program"},
                             {"runtime", ".NET"},
                             {"resident_bytes", "Resident", Unit::Bytes},
                             {"recorder", "Recorder"},
                             {"snapshots", "Snapshots", Unit::Count},
                             {"note", "Note"}}};
    for (const LiveProcess& process : listLiveProcesses()) table.rows.push_back(rowOf(process));
    const bool isBlank = table.rows.empty() && output_.format() == Format::Text;
    output_.deliver(isBlank ? "No .NET process is running that this user may see.\n"
                            : table.render(output_.format(), output_.style()));
    return ExitCode::Done;
  }

 private:
  OutputOptions output_;
};

const Registration<PsCommand> kPsRegistration({"ps", CommandGroup::Record,
                                               "List .NET processes, and which of them are recorded",
                                               "gcdump ps"});

}  // namespace
}  // namespace gcdump
