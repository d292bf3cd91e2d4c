// Dumps that nobody asks for: on a timer, at a heap size, near or at the end of memory, and at exit.
#pragma once

#include <deque>
#include <functional>
#include <mutex>
#include <string>

#include "dumpfmt/protocol/protocol.hpp"
#include "dumpfmt/protocol/settings.hpp"
#include "gc/recorder/snapshot/snapshotter.hpp"

namespace gcdump {

class AutomaticDumps {
 public:
  struct Source {
    std::string program;
    std::function<void(const SnapshotRequest&, int file, const MemoryOccasion&)> takeSnapshot;
    std::function<std::uint64_t()> heapBytes;
    std::function<gcapi::CollectorSettings()> collectorSettings;
  };

  AutomaticDumps(RecorderSettings settings, Source source);

  /// Starts a thread for each trigger that needs one, so this object must live as long as the process.
  void start();
  /// Takes the last dump, if one is wanted, and no more after it.
  void finish();
  /// Takes no more, and lets the threads end.
  void stop() { stop_.request_stop(); }
  std::string folder() const;

  /// For a thread whose allocation has failed. The first takes a dump, and all wait until it is written:
  /// their exceptions would free the evidence, or end the process.
  void allocationFailed(std::size_t size);

  /// Takes one dump and deletes this process's oldest beyond the limit, which those with an occasion do not
  /// count towards. A failure is only reported.
  void dump(const SnapshotRequest& request, const MemoryOccasion& occasion = {});
  /// Empty if the latest dump succeeded.
  std::string lastFailure() const;

 private:
  void awaitMemoryShare();
  MemoryOccasion occasionOfFailure(std::size_t size) const;
  bool isFinishing() const { return stop_.stop_requested(); }
  bool sleep(std::chrono::milliseconds time) const { return sleepUnlessStopped(time, stop_.get_token()); }
  void report(const std::string& failure);

  RecorderSettings settings_;
  Source source_;
  bool isFolderChosen_;
  std::mutex outOfMemoryMutex_;
  bool hasRunOutOfMemory_ = false;
  mutable std::mutex mutex_;
  std::deque<std::string> written_;
  std::string lastFailure_;
  std::stop_source stop_;
};

}  // namespace gcdump
