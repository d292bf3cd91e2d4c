#include "gc/recorder/service/recorder.hpp"

#include <unistd.h>

#include <random>

#include "gc/recorder/native/malloc_sampler.hpp"
#include "gc/recorder/service/memory_watch.hpp"
#include "gc/system/quiet_fork.hpp"

namespace gcdump {
namespace {

std::uint64_t randomId() {
  std::random_device source;
  return std::uniform_int_distribution<std::uint64_t>(1)(source);
}

}  // namespace

Recorder::Recorder(RecorderSettings settings, std::string program, std::string runtimeVersion)
    : settings_(std::move(settings)),
      process_{.pid = static_cast<std::uint32_t>(getpid()),
               .program = std::move(program),
               .runtimeVersion = std::move(runtimeVersion),
               .startTimeMs = unixTimeMs(),
               .recorderId = randomId(),
               .engine = settings_.engine} {}

void Recorder::record(const RunningEngine& engine, Address contractDescriptor) {
  QuietFork::prepare();
  layer_.emplace(engine);
  snapshotter_.emplace(*layer_, process_, contractDescriptor);
  hookDumps_.emplace(*snapshotter_);
  automaticDumps_.emplace(
      settings_,
      AutomaticDumps::Source{
          .program = process_.program,
          .takeSnapshot =
              [this](const SnapshotRequest& request, int file, const MemoryOccasion& occasion) {
                snapshotter_->take(request, file, nullptr, occasion);
              },
          .heapBytes = [this] { return layer_->hasStarted() ? layer_->engine.collector.heapBytes() : 0; },
          .collectorSettings =
              [this] {
                gcapi::CollectorSettings collector;
                if (layer_->hasStarted()) layer_->engine.collector.getSettings(&collector);
                return collector;
              }});
  if (settings_.samplesMalloc)
    MallocSampler::start(engine.runtime, contractDescriptor, [this] { return layer_->allocations.now(); });
  if (settings_.atOutOfMemory)
    layer_->onFailedAllocation = [this](std::size_t size) { automaticDumps_->allocationFailed(size); };
}

void Recorder::refuse(const std::string& reason) {
  refusal_ = reason;
  if (settings_.hasTriggers()) warnHost("no dumps will be taken of " + process_.program + ": " + reason);
}

void Recorder::serve() {
  if (layer_) {
    automaticDumps_->start();
    startHistoryWatch(*layer_, *snapshotter_);
  }
  const auto takeSnapshot = [this](const SnapshotRequest& request, int file, const Channel& client) {
    if (!snapshotter_) throw Error(refusal_);
    return snapshotter_->take(request, file, &client);
  };
  try {
    server_.emplace(socketFolderOf(ownVariable), SocketFolder::newName(process_.pid, randomId()),
                    ControlServer::Handlers{[this] { return status(); }, takeSnapshot});
    if (layer_) layer_->advertise(server_->socketPath());
  } catch (const Error& error) {
    warnHost(std::string(error.what()) + ". `gcdump collect` needs one: set " + kSocketFolderVariable + ".");
  }
}

HookDumps& Recorder::hookDumps() {
  if (!hookDumps_) throw Error(refusal_);
  return *hookDumps_;
}

void Recorder::processExiting() {
  // A native library may fork, and its child inherits the exit handlers.
  if (static_cast<std::uint32_t>(getpid()) != process_.pid) return;
  if (server_) server_->removeSocket();
  if (!snapshotter_) return;
  if (layer_->hasStarted()) automaticDumps_->finish();
  snapshotter_->close();
}

RecorderStatus Recorder::status() const {
  return {.pid = process_.pid,
          .program = process_.program,
          .runtimeVersion = process_.runtimeVersion,
          .engine = process_.engine,
          .refusal = refusal_,
          .snapshots = snapshotter_ ? snapshotter_->count() : 0,
          .lastFailure = automaticDumps_ ? automaticDumps_->lastFailure() : ""};
}

}  // namespace gcdump
