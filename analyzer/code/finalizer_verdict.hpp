// Whether finalizing an object achieves anything, judged from IL.
#pragma once

#include <cstdint>
#include <vector>

#include "dumpfmt/model/snapshot.hpp"

namespace gcdump {

enum class FinalizerEffect : std::uint8_t {
  Nothing,    ///< On every path, with base finalizers and all that it calls.
  Something,  ///< It may store, throw, loop, or call code that does.
  Unknown,    ///< The type has no finalizer, or the source lacks its IL.
};

struct FinalizerVerdict {
  FinalizerEffect effect = FinalizerEffect::Unknown;
  /// The methods that can run, the finalizer first: Finalize, Dispose, a base's Finalize. Object's is left
  /// out.
  std::vector<MethodId> methods;
};

/// Follows constant arguments, so a Dispose(false) whose work is all under `if (disposing)` does nothing.
/// Setting a field of the dying object itself to a constant, as in `_disposed = true`, is no effect either.
FinalizerVerdict judgeFinalizer(const Snapshot& snapshot, TypeId type);

}  // namespace gcdump
