#include "gc/recorder/service/startup.hpp"

#include "dumpfmt/clr/versions.hpp"
#include "gc/recorder/service/recorder.hpp"

namespace gcdump {
namespace {

std::string whyUnknown(const gcapi::VersionInfo& stock) {
  return "its runtime has GC interface " + std::to_string(stock.majorVersion) + "." +
         std::to_string(stock.minorVersion) + ", and the recorder knows only those of .NET 9 to 11";
}

/// Later versions describe themselves alike, so the first of them stands for all.
int majorOf(const gcapi::VersionInfo& stock) {
  return stock.minorVersion < gcapi::kMinorVersion ? kOldestLoadable.major : kFirstSelfDescribingMajor;
}

}  // namespace

Startup::Startup(const gcapi::VersionInfo& runtime, const void* runtimeCode)
    : runtimeVersion_(runtime),
      runtimeCode_(runtimeCode),
      program_(programNamedBy(ProcessView().arguments())),
      engine_(folderOfCode(runtimeCode) + kStockLibrary),
      version_(engine_.handshake(runtime)),
      major_(majorOf(version_)) {
  if (isSdkTool_) return;
  settings_ = settingsOfThisProcess();
  if (!isKnownInterface(version_)) refusal_ = whyUnknown(version_);
  if (settings_.engine != kStockEngine || settings_.printsStats) loadOwnEngines();
}

void Startup::loadOwnEngines() {
  try {
    if (!refusal_.empty()) throw Error(refusal_);
    if (major_ < kFirstSelfDescribingMajor) throw Error("gcdump's own engines and --stats need .NET 10");
    ownEngines_.emplace(folderOfCode(reinterpret_cast<const void*>(majorOf)) + kEnginesLibrary);
    if (settings_.engine == kStockEngine) return;
    engine_ = *ownEngines_;
    version_ = engine_.handshake(runtimeVersion_);
  } catch (const Error& error) {
    warnHost(program_ + " runs on the stock collector, without statistics: " + error.what());
    settings_.engine = kStockEngine;
  }
}

void Startup::honourChosenCollector(gcapi::ExecutionEngine& runtime) {
  const std::string path = chosenCollector(runtime, folderOfCode(runtimeCode_));
  if (settings_.engine != kStockEngine || path.empty() || fileNameOf(path) == kRecorderLibrary) return;
  try {
    const CollectorLibrary chosen(path);
    if (chosen == engine_) return;
    engine_ = chosen;
    engine_.handshake(runtimeVersion_);
    refusal_ = "it has chosen " + path + " as its collector, which the recorder does not know";
  } catch (const Error& error) {
    warnHost(program_ + " runs on the stock collector: " + error.what());
  }
}

gcapi::Status Startup::initialize(gcapi::ExecutionEngine* runtime, gcapi::Collector** collector,
                                  gcapi::HandleManager** handles, CollectorVariables* variables) {
  // Slots keep their places within a major version. Those of another must not be called.
  if (version_.majorVersion == gcapi::kMajorVersion) honourChosenCollector(*runtime);
  const gcapi::Status status = engine_.find<gcapi::InitializeFunction>(gcapi::kInitializeSymbol)(
      runtime, collector, handles, variables);
  if (status < 0 || isSdkTool_) return status;
  try {
    startRecorder({*runtime, **collector, **handles, settings_.engine == kStockEngine ? variables : nullptr,
                   engine_.find<gcapi::ScanRegisteredFunction>(gcapi::kScanRegisteredSymbol)});
  } catch (const std::exception& error) {
    warnHost("the recorder could not start: " + causeOf(error));
  }
  return status;
}

void Startup::startRecorder(const RunningEngine& engine) {
  const HostRuntime host(runtimeCode_, major_, engine.variables);
  if (refusal_.empty() && major_ >= kFirstSelfDescribingMajor && host.contractDescriptor == Address{})
    refusal_ = "its runtime does not describe its types";

  auto* recorder = new Recorder(settings_, runtimeCode_);
  if (refusal_.empty()) {
    recorder->record(engine, host);
  } else {
    recorder->refuse(refusal_);
  }
  if (ownEngines_ && settings_.printsStats) {
    if (const auto watch = ownEngines_->find<gcapi::WatchFunction>(gcapi::kWatchSymbol)) {
      watch(&engine.runtime, &engine.collector);
    }
  }
  recorder->serve();
}

}  // namespace gcdump
