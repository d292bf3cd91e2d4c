// The one heap walk: from a stopped process's memory to a Snapshot.
#pragma once

#include <memory>

#include "dumpfmt/capture/heap_layout.hpp"
#include "dumpfmt/clr/runtime.hpp"
#include "dumpfmt/model/snapshot.hpp"

namespace gcdump {

struct CaptureOptions {
  /// Copies the heap's bytes, which are user data, into Snapshot::values.
  bool keepValues = false;
};

/// Fills a snapshot's modules, types, fields, methods, objects, roots, threads, details, `gc` but for the
/// write barrier, `process.program`, and the provenance of all those. The rest is left as the caller set it.
/// Damaged memory is skipped, with a warning and `isIncomplete`. Every argument must outlive the capture.
class Capture {
 public:
  Capture(const Memory& memory, Runtime& runtime, Snapshot& snapshot);
  Capture(const Capture&) = delete;
  Capture& operator=(const Capture&) = delete;
  ~Capture();

  /// Call it once.
  void walk(const HeapLayout& layout, const CaptureOptions& options = {});

  // For filling Snapshot::history after the walk; Snapshot::objectAt turns addresses into objects.

  /// Adds the type if no object has it. kNone for what is no MethodTable, or no longer one.
  TypeId typeOf(Address methodTable);
  /// Adds to `history.frames`, with file and line if a portable PDB is at hand. kNone outside managed code.
  FrameId frameAt(Address returnAddress);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace gcdump
