// The runtime's two calls to a collector's library, answered by choosing an engine and layering over it.
#pragma once

#include <optional>
#include <string>

#include "dumpfmt/os/procfs.hpp"
#include "dumpfmt/protocol/settings.hpp"
#include "gc/interface/engine.hpp"
#include "gc/interface/libraries.hpp"

namespace gcdump {

class Startup {
 public:
  /// `runtimeCode` is any address in the runtime's code. Throws if there is no collector to forward to.
  Startup(const gcapi::VersionInfo& runtime, const void* runtimeCode);

  /// That of the engine.
  const gcapi::VersionInfo& version() const { return version_; }

  /// Whatever goes wrong with recording, the runtime gets its collector.
  gcapi::Status initialize(gcapi::ExecutionEngine* runtime, gcapi::Collector** collector,
                           gcapi::HandleManager** handles, CollectorVariables* variables);

 private:
  void loadOwnEngines();
  void honourChosenCollector(gcapi::ExecutionEngine& runtime);
  void startRecorder(const RunningEngine& engine);

  const gcapi::VersionInfo runtimeVersion_;
  const void* const runtimeCode_;
  const std::string program_;
  const bool isSdkTool_ = ProcessView().isSdkTool();
  RecorderSettings settings_;
  CollectorLibrary engine_;
  gcapi::VersionInfo version_;
  const int major_;
  std::optional<CollectorLibrary> ownEngines_;
  std::string refusal_;
};

}  // namespace gcdump
