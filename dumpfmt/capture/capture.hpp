// The one heap walk: from a stopped process's memory to a Snapshot.
#pragma once

#include <memory>

#include "dumpfmt/capture/heap_layout.hpp"
#include "dumpfmt/clr/runtime.hpp"
#include "dumpfmt/model/snapshot.hpp"

namespace gcdump {

namespace native {
class NativeCapture;
}

struct CaptureOptions {
  /// Copies the heap's bytes, which are user data, into Snapshot::values.
  bool keepValues = false;
  /// A heap with more strings than this gets no string groups, which are all that takes memory for each.
  std::uint64_t maxStrings = kMaxObjects;
  /// If set, it is called after each small addition to the snapshot's objects, details or values, from one
  /// thread at a time. It may take those away, as DumpWriter::drain does.
  std::function<void()> drain;
  /// If set, the walk finds the owners of its chunks.
  native::NativeCapture* native = nullptr;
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

  // After the walk. These hold even if the snapshot has been drained.

  std::uint64_t objectCount() const;
  /// kNone unless an object starts there.
  ObjectId objectAt(Address address) const;
  /// Whether any starts in `[start, end)`.
  bool hasObjectIn(Address start, Address end) const;
  /// Adds the type if no object has it. kNone for what is no MethodTable, or no longer one.
  TypeId typeOf(Address methodTable);
  /// Adds to `history.frames`, with file and line if a portable PDB is at hand. kNone outside managed code.
  FrameId frameAt(Address returnAddress);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace gcdump
