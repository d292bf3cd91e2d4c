#include "gc/recorder/service/startup.hpp"

#include <cstdlib>

#include "dumpfmt/clr/contract_runtime.hpp"
#include "gc/recorder/service/recorder.hpp"

namespace gcdump {
namespace {

Recorder* recorder = nullptr;

/// The runtime never calls Collector::shutDown.
void onExit() {
  try {
    recorder->processExiting();
  } catch (const std::exception& error) {
    warnHost("no dump was taken: " + causeOf(error));
  }
}

/// A shared runtime's folder is named after its version.
std::string versionInFolderName(const std::string& folder) {
  const auto names = splitText(folder, '/');
  const bool isShared = names.size() >= 2 && names[names.size() - 2] == "Microsoft.NETCore.App";
  return isShared ? names.back() : "";
}

std::string whyUnknown(const gcapi::VersionInfo& stock) {
  return "its runtime has GC interface " + std::to_string(stock.majorVersion) + "." +
         std::to_string(stock.minorVersion) + ", and the recorder knows only those of .NET 10 and 11";
}

}  // namespace

Startup::Startup(const gcapi::VersionInfo& runtime, const void* runtimeCode)
    : runtimeVersion_(runtime),
      runtimeCode_(runtimeCode),
      program_(programNamedBy(ProcessView().arguments())),
      engine_(folderOfCode(runtimeCode) + kStockLibrary),
      version_(engine_.handshake(runtime)) {
  if (isSdkTool_) return;
  readSettings();
  if (!isKnownInterface(version_)) refusal_ = whyUnknown(version_);
  if (settings_.engine != kStockEngine || settings_.printsStats) loadOwnEngines();
}

Recorder& Startup::runningRecorder() {
  if (recorder == nullptr) throw Error("it does not run under the recorder");
  return *recorder;
}

void Startup::readSettings() {
  try {
    settings_ = RecorderSettings::from(ownVariable);
  } catch (const Error& error) {
    warnHost(std::string(error.what()) + ". The recorder keeps to its defaults.");
  }
}

void Startup::loadOwnEngines() {
  try {
    if (!refusal_.empty()) throw Error(refusal_);
    ownEngines_.emplace(folderOfCode(&recorder) + kEnginesLibrary);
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
  const void* descriptor = symbolBeside(runtimeCode_, kContractDescriptorSymbol);
  if (refusal_.empty() && descriptor == nullptr) refusal_ = "its runtime does not describe its types";

  recorder = new Recorder(settings_, program_, versionInFolderName(folderOfCode(runtimeCode_)));
  if (refusal_.empty()) {
    recorder->record(engine, toAddress(descriptor));
  } else {
    recorder->refuse(refusal_);
  }
  if (ownEngines_ && settings_.printsStats) {
    if (const auto watch = ownEngines_->find<gcapi::WatchFunction>(gcapi::kWatchSymbol)) {
      watch(&engine.runtime, &engine.collector);
    }
  }
  std::atexit(onExit);
  recorder->serve();
}

}  // namespace gcdump
