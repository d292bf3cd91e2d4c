// The child's part of a snapshot: all but the pause.
#pragma once

#include "dumpfmt/control/protocol.hpp"
#include "dumpfmt/model/snapshot.hpp"
#include "gc/hooks/layer.hpp"
#include "gc/system/host.hpp"

namespace gcdump {

struct DumpJob {
  const Layer& layer;
  Address contractDescriptor{};
  Deadline deadline;
  int file = -1;
  bool keepsValues = false;
  bool isMemoryTight = false;
  /// What the parent knows already.
  ProcessInfo process;
  std::vector<std::string> warnings;
  HeapLayout layout;

  /// Sends one message when it no longer shares the runtime's types. Then takes a SnapshotResult that holds
  /// the length of the pause, writes the dump, and sends the result back complete.
  void run(const Channel& parent);

 private:
  void capture(Snapshot& snapshot);
};

}  // namespace gcdump
