// The recorder's parts, put together.
#pragma once

#include <list>
#include <optional>

#include "gc/recorder/service/automatic_dumps.hpp"
#include "gc/recorder/service/control_server.hpp"
#include "gc/recorder/service/hook_dumps.hpp"
#include "gc/recorder/snapshot/snapshotter.hpp"

namespace gcdump {

/// Any thread may be inside one of its hooks for any time, so it is never destroyed, not even once detached.
class Recorder {
 public:
  /// `runtimeCode` is any address in the runtime's code.
  Recorder(RecorderSettings settings, const void* runtimeCode);

  /// The one that serves this process, or null.
  static Recorder* current();

  /// Hooks into an engine that has not been initialized yet, or into the built-in one.
  void record(const RunningEngine& engine, const HostRuntime& host);
  /// Call it before `record` in a program that has been running: all that exists is older than the history.
  void joinLate() { process_.attachTimeMs = unixTimeMs(); }
  /// Leaves the process unrecorded, and tells whoever asks why.
  void refuse(const std::string& reason);

  /// Opens the socket, starts the triggers and becomes the current one, after `record` or `refuse`.
  void serve();
  /// Opens a socket, unless it has one that is still there. Returns whether it has one now.
  bool listen();
  /// Undoes `record` and `serve`, however far they came, and then calls `onDetached`. It gives up when
  /// `client`, if any, hangs up.
  void detach(const Channel* client);
  /// See Snapshotter::mark. 0 where the process is not recorded.
  std::uint32_t mark() { return snapshotter_ ? snapshotter_->mark() : 0; }
  /// Throws the reason where the process is not recorded.
  HookDumps& hookDumps();

  /// Set by whoever attached it, to undo that. Without it, the recorder refuses to be detached.
  std::function<void()> onDetached;

 private:
  RecorderStatus status() const;
  void obey(const Message& order, const Channel& client);
  void setTriggers(const RecorderSettings& settings);
  void processExiting();

  RecorderSettings settings_;
  ProcessInfo process_;
  std::string refusal_;
  Address contractDescriptor_{};
  std::optional<Layer> layer_;
  std::optional<Snapshotter> snapshotter_;
  std::optional<HookDumps> hookDumps_;
  std::recursive_mutex ordersMutex_;
  /// Those that were replaced stay, since their threads may still be at work.
  std::list<AutomaticDumps> triggersEverSet_;
  std::atomic<AutomaticDumps*> automaticDumps_ = nullptr;
  std::list<ControlServer> serversEverStarted_;
  std::atomic<ControlServer*> server_ = nullptr;
  std::stop_source stop_;
};

/// From the environment. Where that makes no sense, the host's stderr gets a line and the defaults hold.
RecorderSettings settingsOfThisProcess();

}  // namespace gcdump
