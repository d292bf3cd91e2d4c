// Redirects the calls that loaded libraries make to functions of the C library.
#pragma once

#include <span>

namespace gcdump {

struct ImportHook {
  const char* name;
  void* original;
  void* replacement;
  /// If set, only the library with this address in it is hooked.
  const void* onlyIn = nullptr;
};

/// Whether each original is the C library's own, and so no library has put another in its place.
bool areOfLibc(std::span<const ImportHook> hooks);

/// A number that changes whenever a library is loaded.
unsigned long long countOfLoads();

/// Rewrites the entries of their global offset tables that lead to an original. It passes over the caller's
/// library and the C library, and over what is hooked already. For one thread at a time.
void hookImports(std::span<const ImportHook> hooks);

}  // namespace gcdump
