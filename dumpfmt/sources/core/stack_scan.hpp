// Stack roots without the runtime's help: every register and every word of a stack that points into the heap.
// That finds each real reference, and stale ones too.
#pragma once

#include "dumpfmt/capture/heap_layout.hpp"
#include "dumpfmt/sources/image/process_image.hpp"

namespace gcdump {

class StackScanner {
 public:
  /// `process` and `runtime` must outlive the scanner.
  StackScanner(const ProcessImage& process, Runtime& runtime, std::vector<Region> heap);

  /// Appends the roots, innermost frame first. Returns whether the dump has the whole stack and the
  /// registers.
  bool addRoots(const StoppedThread& thread, std::vector<StackRoot>& roots);

 private:
  /// From this word of a stack on, the words are in a frame of this method. Null for native code.
  struct FrameStart {
    std::size_t word = 0;
    Address methodDesc{};
  };

  const ThreadState* registersOf(const StoppedThread& thread) const;
  std::vector<FrameStart> findFrames(Address start, std::span<const Address> words);
  void addWords(Address start, std::span<const Address> words, Address thread, std::vector<StackRoot>& roots);
  bool isInHeap(Address word) const;

  const ProcessImage& process_;
  Runtime& runtime_;
  std::vector<Region> heap_;
  /// Damage can make any number of threads claim any memory, but real stacks do not overlap.
  std::uint64_t wordsLeft_ = 0;
};

}  // namespace gcdump
