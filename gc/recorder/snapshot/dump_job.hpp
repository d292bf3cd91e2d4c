// The child's part of a snapshot: all but the pause.
#pragma once

#include "dumpfmt/capture/capture.hpp"
#include "dumpfmt/format/dump_file.hpp"
#include "dumpfmt/native/residency.hpp"
#include "dumpfmt/protocol/protocol.hpp"
#include "gc/recorder/hooks/layer.hpp"
#include "gc/recorder/snapshot/host_runtime.hpp"
#include "gc/recorder/snapshot/memory_guard.hpp"
#include "gc/recorder/snapshot/pause.hpp"

namespace gcdump {

struct DumpJob {
  const Layer& layer;
  const HostRuntime& host;
  Deadline deadline;
  int file = -1;
  Values values = Values::Omit;
  /// Whether to name the sites of small allocations, which takes a quarter of the time on a small heap.
  bool keepsSamples = true;
  bool readsNativeMemory = true;
  /// What the parent knows already.
  std::optional<native::Residency> residency;
  ProcessInfo process;
  std::vector<std::string> warnings;
  HeapLayout layout;

  /// Sends a message when it has let go of the host's files, and in the end a SnapshotResult. Where the
  /// program is to run meanwhile, it sends another when it no longer shares the runtime's types, and takes a
  /// SnapshotResult that holds the length of the pause.
  void run(const Channel& parent, const MemoryGuard& guard, const Pause& pause);

 private:
  void fill(Snapshot& snapshot, Capture& capture, const CaptureOptions& options) const;
};

}  // namespace gcdump
