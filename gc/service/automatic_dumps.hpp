// Dumps that nobody asks for: on a timer, at a heap size, and at exit.
#pragma once

#include <atomic>
#include <deque>
#include <functional>
#include <mutex>
#include <string>

#include "dumpfmt/control/protocol.hpp"
#include "dumpfmt/control/settings.hpp"

namespace gcdump {

class AutomaticDumps {
 public:
  struct Source {
    std::string program;
    std::function<void(const SnapshotRequest&, int file)> takeSnapshot;
    std::function<std::uint64_t()> heapBytes;
  };

  AutomaticDumps(RecorderSettings settings, Source source);

  /// Starts a thread for each trigger that needs one, so this object must live as long as the process.
  void start();
  /// Takes the last dump, if one is wanted, and no more after it.
  void finish();

  /// Takes one dump and deletes this process's oldest beyond the limit. A failure is only reported.
  void dump(const std::string& label);
  /// Empty if the latest dump succeeded.
  std::string lastFailure() const;

 private:
  void report(const std::string& failure);

  RecorderSettings settings_;
  Source source_;
  mutable std::mutex mutex_;
  std::deque<std::string> written_;
  std::string lastFailure_;
  std::atomic<bool> isFinishing_ = false;
};

}  // namespace gcdump
