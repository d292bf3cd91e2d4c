#pragma once

#include "dumpfmt/capture/method_catalog.hpp"

namespace gcdump {

/// Returns a type's finalizer, or kNone. Adds its code to the snapshot, with that of the methods that it
/// calls in the type's own chain or in the caller's module, and a FinalizerCall for each call that it
/// follows.
MethodId captureFinalizer(TypeSystem& types, MethodCatalog& methods, const LoadedType& type, TypeId id,
                          Snapshot& snapshot);

/// The snapshot lists each such method of a finalizable type and its bases.
inline bool isDisposeMethod(std::string_view name) {
  return name == "Dispose" || name == "DisposeAsync" || name.ends_with("Disposable.Dispose") ||
         name.ends_with("Disposable.DisposeAsync");
}

}  // namespace gcdump
