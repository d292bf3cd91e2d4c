// The two functions through which the runtime loads a collector, the one for a profiler, and two for
// `gcdump check`'s hook.
#include <cstdio>
#include <cstring>

#include "gc/recorder/attach/profiler.hpp"
#include "gc/recorder/service/recorder.hpp"
#include "gc/recorder/service/startup.hpp"
#include "gc/system/host.hpp"
#include "gc/system/restart.hpp"

using namespace gcdump;

namespace {

Startup* startup = nullptr;

Recorder& runningRecorder() {
  Recorder* recorder = Recorder::current();
  if (recorder == nullptr) throw Error("it does not run under the recorder");
  return *recorder;
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming): the runtime chose the names.

extern "C" [[gnu::visibility("default")]] void GC_VersionInfo(gcapi::VersionInfo* version) noexcept {
  const void* runtimeCode = __builtin_return_address(0);
  try {
    startup = new Startup(*version, runtimeCode);
    *version = startup->version();
  } catch (const std::exception& error) {
    // As a profiler, the recorder gets a second chance.
    if (ownVariable(kProfilersVariable).find(kRecorderLibrary) == std::string::npos) {
      warnHost(
          "this program is recorded only with all the variables that `gcdump env` prints, as its runtime has "
          "no collector to forward to: " +
          causeOf(error));
    }
    restartOnBuiltInCollector(runtimeCode);
  }
}

extern "C" [[gnu::visibility("default")]] gcapi::Status GC_Initialize(
    gcapi::ExecutionEngine* runtime, gcapi::Collector** collector, gcapi::HandleManager** handles,
    CollectorVariables* variables) noexcept {
  return startup == nullptr ? gcapi::kFailed : startup->initialize(runtime, collector, handles, variables);
}

extern "C" [[gnu::visibility("default")]] gcapi::Status DllGetClassObject(const void* /*classId*/,
                                                                          const void* /*interface*/,
                                                                          void** factory) noexcept {
  try {
    *factory = profilerFactory();
    return gcapi::kOk;
  } catch (const std::exception&) {
    return gcapi::kOutOfMemory;
  }
}

// NOLINTEND(readability-identifier-naming)

/// Called as each test starts, so that a later dump tells during which test an object was made.
extern "C" [[gnu::visibility("default")]] std::uint32_t gcdumpMark() noexcept {
  try {
    return runningRecorder().mark();
  } catch (const std::exception&) {
    return 0;
  }
}

/// See HookDumps::take. Returns 0, or the length of the cause that it wrote to `failure`.
extern "C" [[gnu::visibility("default")]] int gcdumpDump(const char* path, const char* label,
                                                         std::uint32_t settleLimitMs, int isInterim,
                                                         char* failure, std::uint32_t capacity) noexcept {
  try {
    // A test would rather wait than go without its dump where memory is short. It is judged by objects alone.
    const SnapshotRequest request{
        .label = label, .settleLimitMs = settleLimitMs, .mayPause = true, .readsNativeMemory = false};
    runningRecorder().hookDumps().take(path, request, isInterim != 0);
    return 0;
  } catch (const std::exception& error) {
    std::snprintf(failure, capacity, "%s", error.what());
    return static_cast<int>(std::strlen(failure));
  }
}
