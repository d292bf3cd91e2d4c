// The first steps of a forked child, which make it harmless to its host and independent of it.
#pragma once

#include <initializer_list>
#include <span>

#include "dumpfmt/clr/memory.hpp"
#include "dumpfmt/model/gc_state.hpp"
#include "dumpfmt/os/procfs.hpp"
#include "gc/system/host.hpp"

namespace gcdump {

/// Drops the host's signal handlers, one of which would delete its diagnostics socket. Makes the caller die
/// at the deadline.
void setUpSignals(Deadline deadline);

/// Closes the inherited descriptors, and leaves the working folder. While a child has them, the host cannot
/// bind a port again, run or lock a file that it wrote, or unmount; and its peers wait for a pipe's end.
void releaseFilesExcept(std::initializer_list<int> kept);

/// The mappings that a fork shares rather than copies.
class SharedMappings {
 public:
  /// Lists them, and unmaps those that keep a file open for writing, unless they hold one of `heap`.
  explicit SharedMappings(std::span<const Region> heap);

  /// The runtime shares its types and code between a writable and an executable view, and so also with a
  /// child. This replaces them by private copies.
  void copyRuntime() const;
  /// The parts of those that are executable.
  const std::vector<MemoryRange>& runtimeCode() const { return runtimeCode_; }
  /// All of the process's mappings, as the fork left them.
  const std::vector<Mapping>& asForked() const { return all_; }

 private:
  std::vector<Mapping> all_ = ProcessView().mappings();
  std::vector<MemoryRange> runtime_;
  std::vector<MemoryRange> runtimeCode_;
};

/// A dead object or unloaded code may point anywhere, and the C library unmaps the host's stacks once the
/// child has run a thread. This makes what has gone from `memory` read as zeros. `memory` must outlive all
/// reading.
void readZerosWhereUnmapped(const Memory& memory);

/// Asks the kernel to kill the caller first when memory runs out.
void becomeFirstVictim();

/// Keeps a crash from writing the host's memory to disk. The caller can no longer list its descriptors.
void forbidCoreFile();

/// Keeps to one core and to small pages, so that memory grows little, and slowly enough to be watched.
void growSlowly();
/// Where memory is plentiful: malloc would otherwise make a system call for each page that it adds.
void growInStrides();

}  // namespace gcdump
