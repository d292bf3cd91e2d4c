#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <limits>

#include "analyzer/text/escape.hpp"
#include "analyzer/text/figures.hpp"
#include "cli/framework/command.hpp"
#include "cli/framework/console.hpp"
#include "cli/launch/live_processes.hpp"
#include "dumpfmt/format/dump_file.hpp"
#include "dumpfmt/protocol/quantities.hpp"
#include "dumpfmt/protocol/settings.hpp"
#include "dumpfmt/sources/live/paused_dump.hpp"

namespace gcdump {
namespace {

std::uint32_t millisecondsIn(const std::string& text, std::string_view option) {
  return std::min<std::int64_t>(parseDuration(text, option).count(),
                                std::numeric_limits<std::int32_t>::max());
}

bool userAgrees(const std::string& question) {
  if (isatty(STDIN_FILENO) == 0 || isatty(STDERR_FILENO) == 0) return false;
  printNote(question + " Go on? [y/N]");
  const int answer = std::getchar();
  // Another question may follow.
  for (int rest = answer; rest != '\n' && rest != EOF;) rest = std::getchar();
  return answer == 'y' || answer == 'Y';
}

class CollectCommand : public Command {
 public:
  void declare(Usage& usage) override {
    choice_.declare(usage);
    usage.add(
        {"-o,--output", &output_, "A file or a folder. Default: a new name in the current folder", "FILE"});
    usage.add({"-t,--timeout", &timeout_, "Give up after this long. Default: 300", "SECONDS"});
    usage.add({"--settle", &settles_, "First force full collections and let finalizers run"});
    usage.add({"--settle-limit", &settleLimit_, "Wait this long for finalizers. Default: 5", "SECONDS"});
    usage.add({"--values", &request_.keepsValues, "Include strings and field values, which are user data"});
    usage.add({"--label", &request_.label, "A name to store in the dump", "TEXT"});
    usage.add({"--attach", &attaches_, "Load the recorder into a process that has none. It stays there"});
    usage.add({"--pause", &request_.mayPause,
               "Allow the process to be frozen for seconds, if it has no recorder or is short of memory"});
    usage.add(
        {"--runtime", &runtimeFolders_, "With --pause: a folder with the process's .NET runtime", "DIR"});
    usage.add({"-q,--quiet", &isQuiet_, "Print only warnings and errors"});
  }

  ExitCode run() override {
    completeRequest();
    LiveProcess process = choice_.process();
    const std::string path = pathFor(process);
    AtomicFile file(path);
    const SnapshotResult result = takeDump(process, file);
    file.commit();
    for (const std::string& warning : splitText(result.warnings, '\n')) printWarning(warning);
    if (!isQuiet_) printResult(describeDump(path, file, result));
    return ExitCode::Done;
  }

 private:
  void completeRequest() {
    if (!timeout_.empty()) request_.timeLimitMs = millisecondsIn(timeout_, "--timeout");
    if (settles_ || !settleLimit_.empty()) {
      request_.settleLimitMs = millisecondsIn(settleLimit_.empty() ? "5" : settleLimit_, "--settle-limit");
    }
    if (request_.label.size() > SnapshotRequest::kMaxLabelBytes) {
      throw Error(fmt::format("--label takes at most {} bytes", SnapshotRequest::kMaxLabelBytes));
    }
  }

  std::string pathFor(const LiveProcess& process) const {
    std::string name = newDumpName(process.program(), process.pid());
    if (output_.empty()) return name;
    if (output_.ends_with('/')) return output_ + name;
    struct stat status {};
    return stat(output_.c_str(), &status) == 0 && S_ISDIR(status.st_mode) ? output_ + "/" + name : output_;
  }

  std::chrono::seconds timeLimit() const {
    return std::chrono::ceil<std::chrono::seconds>(std::chrono::milliseconds(request_.timeLimitMs));
  }

  SnapshotResult takeDump(LiveProcess& process, const AtomicFile& file) const {
    try {
      if (!process.whyUnrecorded().empty() && isToAttach(process)) attach(process);
      const std::string reason = process.whyUnrecorded();
      if (!reason.empty()) return dumpByPausing(process, reason, file);
      return askRecorder(*process.recorder, file);
    } catch (const Error& error) {
      throw Error(fmt::format("no dump of process {}: {}", process.pid(), error.what()));
    }
  }

  bool isToAttach(const LiveProcess& process) const {
    return attaches_ || (!request_.mayPause && process.whyNotAttachable().empty() &&
                         userAgrees("This process has no recorder. gcdump can load it now, which pauses the "
                                    "process for milliseconds. It stays until `gcdump detach`."));
  }

  void attach(LiveProcess& process) const {
    try {
      process.attach(timeLimit());
    } catch (const Error& error) {
      if (request_.mayPause) return printWarning(error.what());
      throw Error(std::string(error.what()) +
                  ". --pause takes a dump without it, and freezes the process for seconds.");
    }
    process.recorder->setTriggers({});
  }

  SnapshotResult askRecorder(const RecorderClient& recorder, const AtomicFile& file) const {
    for (SnapshotRequest request = request_;; request.mayPause = true) {
      try {
        showProgress("Taking a snapshot");
        return recorder.takeSnapshot(request, file.descriptor());
      } catch (const NeedsPause&) {
        if (request.mayPause ||
            !userAgrees("Memory is too short for a dump while this process runs. It can be paused instead, "
                        "for about a second for each gigabyte of its heap."))
          throw;
        file.clear();
      }
    }
  }

  SnapshotResult dumpByPausing(const LiveProcess& process, const std::string& reason,
                               const AtomicFile& file) const {
    if (!process.local) throw Error(reason);
    const std::string unrecorded = "the recorder is not available, because " + reason + ".";
    if (request_.settleLimitMs != 0) throw Error(unrecorded + " --settle needs it.");
    const Values values = request_.keepsValues ? Values::Keep : Values::Omit;
    const auto obtainConsent = [&](const std::string& consequences) {
      if (!request_.mayPause && !userAgrees("This process has no recorder. " + consequences)) {
        throw Error(unrecorded +
                    (process.whyNotAttachable().empty()
                         ? " Add --attach to load it, with a pause of milliseconds. "
                         : " ") +
                    consequences + " Add --pause to allow that.");
      }
      showProgress("Taking a core and converting it");
    };
    Snapshot snapshot =
        snapshotByPausing(*process.local, {{runtimeFolders_}, timeLimit(), values, obtainConsent});
    snapshot.process.label = request_.label;
    writeDump(snapshot, file.descriptor(), values);

    SnapshotResult result{snapshot.objects.size(), snapshot.process.pauseMicroseconds};
    for (const std::string& warning : snapshot.provenance.warnings) result.warnings += warning + "\n";
    return result;
  }

  static std::string describeDump(const std::string& path, const AtomicFile& file,
                                  const SnapshotResult& result) {
    struct stat status {};
    fstat(file.descriptor(), &status);
    std::string line = fmt::format("{}: {} in {}", printable(path), formatQuantity(result.objects, "object"),
                                   formatBytes(status.st_size));
    if (result.pauseMicroseconds != 0) {
      line += fmt::format("; the program paused for {:.1f} ms",
                          static_cast<double>(result.pauseMicroseconds) / 1000);
    }
    return line + "\n";
  }

  ProcessChoice choice_;
  bool attaches_ = false;
  std::string output_;
  std::string timeout_;
  bool settles_ = false;
  std::string settleLimit_;
  bool isQuiet_ = false;
  std::vector<std::string> runtimeFolders_;
  SnapshotRequest request_;
};

const Registration<CollectCommand> kCollectRegistration(
    {"collect", CommandGroup::Record, "Take a dump of a running process",
     "gcdump collect -n App -o before.dump\ngcdump collect -p 4711 --attach"});

}  // namespace
}  // namespace gcdump
