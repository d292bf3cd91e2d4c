// Answers the one question that test hosts ask of `gcdump check` while they run.
#pragma once

#include <functional>
#include <string>
#include <thread>

#include "dumpfmt/base/file.hpp"

namespace gcdump {

/// A host that has taken its last dump asks whether to take it again. It sends the name of its recording to
/// the socket `judge` in the run's folder, and gets a `no`, or is hung up on. See Judge.cs.
class HostQuestions {
 public:
  /// `mayEnd` gets the folder of a recording, on another thread, for one host at a time.
  HostQuestions(std::string folder, std::function<bool(const std::string&)> mayEnd);
  HostQuestions(const HostQuestions&) = delete;
  HostQuestions& operator=(const HostQuestions&) = delete;
  ~HostQuestions();

 private:
  void serve() const;

  std::string folder_;
  std::function<bool(const std::string&)> mayEnd_;
  Descriptor listener_;
  std::thread server_;
};

}  // namespace gcdump
