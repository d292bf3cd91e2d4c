// The entry points of libgcdump_engines.so. No exception leaves them.
#include "gc/engines/common/debugger_stub.hpp"
#include "gc/engines/common/handshake.hpp"
#include "gc/engines/generational/generational_engine.hpp"
#include "gc/engines/stats/run_watch.hpp"
#include "gc/engines/zero/zero_engine.hpp"
#include "gc/system/host.hpp"

namespace gcdump::engines {
namespace {

gcapi::VersionInfo runtimeSide;
/// Never destroyed: the runtime's threads use it until the process is gone.
Engine* engine = nullptr;

Engine* createEngine(gcapi::ExecutionEngine& runtime) {
  const RecorderSettings options = RecorderSettings::from(ownVariable);
  const Settings settings = Settings::read(runtime, options);
  if (options.engine == "zero") return new ZeroEngine(runtime, settings);
  if (options.engine == "generational") return new GenerationalEngine(runtime, settings);
  throw Error("GCDUMP_ENGINE must be zero or generational for this library, not '" + options.engine + "'");
}

}  // namespace

#pragma GCC visibility push(default)
extern "C" {

// NOLINTNEXTLINE(readability-identifier-naming)
void GC_VersionInfo(gcapi::VersionInfo* version) {
  runtimeSide = std::exchange(*version, kInterfaceVersion);
}

// NOLINTNEXTLINE(readability-identifier-naming)
gcapi::Status GC_Initialize(gcapi::ExecutionEngine* runtime, gcapi::Collector** collector,
                            gcapi::HandleManager** handles, CollectorVariables* variables) try {
  requireKnownRuntime(runtimeSide, *variables);
  engine = createEngine(*runtime);
  publishEmptyHeap(*variables);
  *collector = engine;
  *handles = &engine->handleManager();
  return gcapi::kOk;
} catch (const std::exception& failure) {
  warnHost(causeOf(failure));
  return gcapi::kFailed;
}

void gcdumpScanRegistered(gcapi::RootVisitor visit, gcapi::ScanContext* scan) {
  if (engine != nullptr) engine->scanRegistered(visit, scan);
}

void gcdumpWatch(gcapi::ExecutionEngine* runtime, gcapi::Collector* collector) try {
  watchRun(*runtime, *collector);
} catch (const std::exception& failure) {
  warnHost("there will be no statistics: " + causeOf(failure));
}
}
#pragma GCC visibility pop

}  // namespace gcdump::engines
