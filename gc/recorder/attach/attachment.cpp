#include "gc/recorder/attach/attachment.hpp"

#include "dumpfmt/clr/versions.hpp"
#include "gc/recorder/attach/built_in_engine.hpp"
#include "gc/recorder/service/recorder.hpp"

namespace gcdump {
namespace {

/// Of the one profiler that the runtime keeps for us, through any number of attachments.
std::optional<ProfilerInfo> keptInfo;
std::atomic<int> modulesLoaded = 0;
/// From `prepareToAttach` until its recorder has started. A request meanwhile would make a second one.
std::atomic<bool> isStartPending = false;

bool isKnown(int major) {
  return major >= kOldestRecordableMajor && major <= kNewestRecordableMajor;
}

void startRecorder(const ProfilerInfo& info, int major, RecorderSettings settings, bool isLate) {
  const RunningEngine engine = findBuiltInEngine(info.runtimeCode());
  if (!info.askFor(ProfilerInfo::kMovedObjects)) throw AttachRefused{AttachOutcome::Unverified};
  auto* recorder = new Recorder(std::move(settings), info.runtimeCode());
  recorder->onDetached = [info] { info.askFor(ProfilerInfo::kNoEvents); };
  if (isLate) recorder->joinLate();
  try {
    recorder->record(engine, HostRuntime(info.runtimeCode(), major, engine.variables));
    recorder->serve();
    if (isLate && !recorder->listen()) throw AttachRefused{AttachOutcome::NoSocket};
  } catch (...) {
    recorder->detach(nullptr);
    throw;
  }
}

void startWithProgram() {
  RecorderSettings settings = settingsOfThisProcess();
  if (std::exchange(settings.engine, kStockEngine) != kStockEngine || settings.printsStats)
    warnHost(
        "this program runs on the stock collector, without statistics: gcdump's own engines and --stats "
        "need .NET 10, and no single-file application");
  try {
    startRecorder(*keptInfo, keptInfo->majorVersion(), settings, false);
  } catch (const AttachRefused& refusal) {
    keptInfo->askFor(ProfilerInfo::kNoEvents);
    auto* recorder = new Recorder(settings, keptInfo->runtimeCode());
    recorder->refuse(causeOfRefusal(refusal.outcome));
    recorder->serve();
  }
}

/// The work gets a thread that the runtime does not know, as a suspension needs.
template <class Work>
AttachOutcome outcomeOf(const Work& work) noexcept {
  AttachOutcome outcome = AttachOutcome::Failed;
  try {
    startQuietThread("gcdump-attach", [&] {
      try {
        work();
        outcome = AttachOutcome::Attached;
      } catch (const AttachRefused& refusal) {
        outcome = refusal.outcome;
      }
    }).join();
  } catch (const std::exception&) {
    return AttachOutcome::Failed;
  }
  return outcome;
}

}  // namespace

AttachOutcome attachNow(ProfilerInfo info) noexcept {
  if (isStartPending) return AttachOutcome::NotRunning;
  if (Recorder* recorder = Recorder::current()) {
    // Its client has not found it, so the socket may have been deleted.
    const AttachOutcome outcome = outcomeOf([&] {
      if (!recorder->listen()) throw AttachRefused{AttachOutcome::NoSocket};
    });
    return outcome == AttachOutcome::Attached ? AttachOutcome::AttachedWithoutProfiler : outcome;
  }
  const int major = info.majorVersion();
  if (!isKnown(major)) return AttachOutcome::UnknownVersion;
  const AttachOutcome outcome = outcomeOf([&] {
    startRecorder(keptInfo.value_or(info), major, {.atOutOfMemory = false, .samplesMalloc = false}, true);
  });
  if (outcome != AttachOutcome::Attached) return outcome;
  if (keptInfo) return AttachOutcome::AttachedWithoutProfiler;
  keptInfo = info;
  return outcome;
}

AttachOutcome prepareToAttach(ProfilerInfo info) noexcept {
  try {
    if (Recorder::current() != nullptr || keptInfo || ProcessView().isSdkTool() ||
        !isKnown(info.majorVersion()) || !info.askFor(ProfilerInfo::kModuleLoads))
      return AttachOutcome::AttachedWithoutProfiler;
  } catch (const std::exception&) {
    return AttachOutcome::Failed;
  }
  keptInfo = info;
  isStartPending = true;
  return AttachOutcome::Attached;
}

void moduleLoaded() noexcept {
  // The first is the core library, which the runtime loads while it starts.
  if (++modulesLoaded != 2) return;
  outcomeOf(startWithProgram);
  isStartPending = false;
}

}  // namespace gcdump
