// The recorder's parts, put together.
#pragma once

#include <optional>

#include "gc/recorder/service/automatic_dumps.hpp"
#include "gc/recorder/service/control_server.hpp"
#include "gc/recorder/service/hook_dumps.hpp"
#include "gc/recorder/snapshot/snapshotter.hpp"

namespace gcdump {

/// Its threads and hooks run until the process ends, so it is never destroyed.
class Recorder {
 public:
  Recorder(RecorderSettings settings, std::string program, std::string runtimeVersion);

  /// Hooks into an engine that has not been initialized yet.
  void record(const RunningEngine& engine, Address contractDescriptor);
  /// Leaves the process unrecorded, and tells whoever asks why.
  void refuse(const std::string& reason);

  /// Opens the socket and starts the triggers, after one of the two above.
  void serve();
  void processExiting();
  /// See Snapshotter::mark. 0 where the process is not recorded.
  std::uint32_t mark() { return snapshotter_ ? snapshotter_->mark() : 0; }
  /// Throws the reason where the process is not recorded.
  HookDumps& hookDumps();

 private:
  RecorderStatus status() const;

  RecorderSettings settings_;
  ProcessInfo process_;
  std::string refusal_;
  std::optional<Layer> layer_;
  std::optional<Snapshotter> snapshotter_;
  std::optional<AutomaticDumps> automaticDumps_;
  std::optional<HookDumps> hookDumps_;
  std::optional<ControlServer> server_;
};

}  // namespace gcdump
