#include "gc/recorder/service/recorder.hpp"

#include <unistd.h>

#include <cstdlib>
#include <filesystem>
#include <random>

#include "gc/interface/libraries.hpp"
#include "gc/recorder/native/import_hooks.hpp"
#include "gc/recorder/native/malloc_sampler.hpp"
#include "gc/recorder/service/memory_watch.hpp"
#include "gc/system/quiet_fork.hpp"

namespace gcdump {
namespace {

std::atomic<Recorder*> currentRecorder = nullptr;

std::uint64_t randomId() {
  std::random_device source;
  return std::uniform_int_distribution<std::uint64_t>(1)(source);
}

/// A shared runtime's folder is named after its version.
std::string versionInFolderName(const std::string& folder) {
  const auto names = splitText(folder, '/');
  const bool isShared = names.size() >= 2 && names[names.size() - 2] == "Microsoft.NETCore.App";
  return isShared ? names.back() : "";
}

void requireWritable(const std::string& folder) {
  std::error_code failure;
  std::filesystem::create_directories(folder, failure);
  if (failure) throwSystemError("it cannot create the folder " + folder, failure.value());
  if (access(folder.c_str(), W_OK | X_OK) != 0) throwSystemError("it cannot write to " + folder);
}

}  // namespace

RecorderSettings settingsOfThisProcess() {
  try {
    return RecorderSettings::from(ownVariable);
  } catch (const Error& error) {
    warnHost(std::string(error.what()) + ". The recorder keeps to its defaults.");
    return {};
  }
}

Recorder::Recorder(RecorderSettings settings, const void* runtimeCode)
    : settings_(std::move(settings)),
      process_{.pid = static_cast<std::uint32_t>(getpid()),
               .program = programNamedBy(ProcessView().arguments()),
               .runtimeVersion = versionInFolderName(folderOfCode(runtimeCode)),
               .startTimeMs = unixTimeMs(),
               .recorderId = randomId(),
               .engine = settings_.engine} {}

Recorder* Recorder::current() {
  return currentRecorder;
}

void Recorder::record(const RunningEngine& engine, const HostRuntime& host) {
  const bool isLate = process_.attachTimeMs != 0;
  if (isLate) process_.startTimeMs = ProcessView().startTimeMs();
  if (!isLate || !mayForkHandlerStartThread(toPointer(host.place.base))) QuietFork::prepare();
  contractDescriptor_ = host.contractDescriptor;

  std::optional<Pause> pause;
  if (engine.isBuiltIn) pause.emplace(engine, deadlineIn(std::chrono::minutes(1)));
  layer_.emplace(engine);
  try {
    layer_->onFailedAllocation = [this](std::size_t size) {
      if (AutomaticDumps* dumps = automaticDumps_) dumps->allocationFailed(size);
    };
    snapshotter_.emplace(*layer_, process_, host);
    hookDumps_.emplace(*snapshotter_);
    if (isLate) snapshotter_->markSuspended();
  } catch (const std::exception&) {
    if (pause) layer_->remove();
    hookDumps_.reset();
    snapshotter_.reset();
    throw;
  }
}

void Recorder::refuse(const std::string& reason) {
  refusal_ = reason;
  if (settings_.hasTriggers()) warnHost("no dumps will be taken of " + process_.program + ": " + reason);
}

void Recorder::serve() {
  // The runtime never calls Collector::shutDown.
  [[maybe_unused]] static const int kOnce = std::atexit([] {
    try {
      if (Recorder* recorder = current()) recorder->processExiting();
    } catch (const std::exception& error) {
      warnHost("no dump was taken: " + causeOf(error));
    }
  });
  currentRecorder = this;
  const std::lock_guard lock(ordersMutex_);
  if (layer_) {
    setTriggers(settings_);
    startHistoryWatch(*layer_, *snapshotter_, stop_.get_token());
  }
  listen();
}

bool Recorder::listen() {
  const std::lock_guard lock(ordersMutex_);
  if (ControlServer* server = server_) {
    if (access(server->socketPath().c_str(), F_OK) == 0) return true;
    server_.exchange(nullptr)->stop();
  }
  const auto takeSnapshot = [this](const SnapshotRequest& request, int file, const Channel& client) {
    if (!snapshotter_) throw Error(refusal_);
    return snapshotter_->take(request, file, &client);
  };
  try {
    server_ = &serversEverStarted_.emplace_back(
        socketFolderOf(ownVariable), SocketFolder::newName(process_.pid, randomId()),
        ControlServer::Handlers{
            [this] { return status(); }, takeSnapshot,
            [this](const Message& order, const Channel& client) { obey(order, client); }});
    if (layer_) layer_->advertise(server_.load()->socketPath());
  } catch (const Error& error) {
    warnHost(std::string(error.what()) + ". `gcdump collect` needs one: set " + kSocketFolderVariable + ".");
  }
  return server_ != nullptr;
}

void Recorder::obey(const Message& order, const Channel& client) {
  const std::lock_guard lock(ordersMutex_);
  if (!snapshotter_) throw Error(refusal_);
  if (stop_.stop_requested()) throw Error("its recorder has been detached");
  if (order.at(kOrderKey) == kDetachOrder) return detach(&client);
  if (order.at(kOrderKey) != kTriggersOrder) throw Error("its recorder is too old for this");
  const auto settings =
      RecorderSettings::from([&](const char* name) { return order.contains(name) ? order.at(name) : ""; });
  if (!settings.outputFolder.empty()) requireWritable(settings.outputFolder);
  setTriggers(settings);
}

void Recorder::setTriggers(const RecorderSettings& settings) {
  AutomaticDumps& dumps = triggersEverSet_.emplace_back(
      settings,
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
  if (AutomaticDumps* earlier = automaticDumps_.exchange(&dumps)) earlier->stop();
  dumps.start();
  if (settings.samplesMalloc) {
    MallocSampler::start(layer_->engine.runtime, contractDescriptor_,
                         [this] { return layer_->allocations.now(); });
  } else {
    MallocSampler::stop();
  }
}

void Recorder::detach(const Channel* client) {
  const std::lock_guard lock(ordersMutex_);
  if (!onDetached) throw Error("the recorder is its collector, and stays until it exits");
  if (snapshotter_) snapshotter_->removeLayer(client);
  if (AutomaticDumps* dumps = automaticDumps_) dumps->stop();
  stop_.request_stop();
  MallocSampler::stop();
  if (ControlServer* server = server_.exchange(nullptr)) server->stop();
  onDetached();
  currentRecorder = nullptr;
}

HookDumps& Recorder::hookDumps() {
  if (!hookDumps_) throw Error(refusal_);
  return *hookDumps_;
}

void Recorder::processExiting() {
  // A native library may fork, and its child inherits the exit handlers.
  if (static_cast<std::uint32_t>(getpid()) != process_.pid) return;
  if (const ControlServer* server = server_) server->removeSocket();
  if (!snapshotter_) return;
  if (AutomaticDumps* dumps = automaticDumps_; dumps != nullptr && layer_->hasStarted()) dumps->finish();
  snapshotter_->close();
}

RecorderStatus Recorder::status() const {
  const AutomaticDumps* dumps = automaticDumps_;
  return {.pid = process_.pid,
          .program = process_.program,
          .runtimeVersion = process_.runtimeVersion,
          .engine = process_.engine,
          .refusal = refusal_,
          .snapshots = snapshotter_ ? snapshotter_->count() : 0,
          .lastFailure = dumps != nullptr ? dumps->lastFailure() : "",
          .outputFolder = dumps != nullptr ? dumps->folder() : ""};
}

}  // namespace gcdump
