// The one thing that we ask of the DAC: which words of a thread's stack are references, and in which method.
#pragma once

#include "dumpfmt/capture/heap_layout.hpp"
#include "dumpfmt/sources/dac/dac_process.hpp"

namespace gcdump {

class ExactStacks {
 public:
  /// `target` must outlive this object.
  explicit ExactStacks(const DacTarget& target) : dac_(target) {}

  /// Appends the roots that it finds, and returns whether they are all of the thread's.
  bool addRoots(const RuntimeThread& thread, std::vector<StackRoot>& roots);
  /// Why the DAC failed last; empty if it has only passed over frames.
  const std::string& failure() const { return failure_; }

 private:
  DacProcess dac_;
  std::string failure_;
  std::chrono::steady_clock::duration wasted_{};
  bool hasStarted_ = false;
};

}  // namespace gcdump
