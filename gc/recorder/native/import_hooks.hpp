// Redirects the calls that loaded libraries make to functions of the C library.
#pragma once

#include <elf.h>

#include <span>

#include "dumpfmt/clr/memory.hpp"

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

/// Of the library or program that holds an address, the segments with this flag, such as PF_R. Unlike the
/// rest of the process's memory, they stay while other threads run.
Memory memoryOfLibraryAt(const void* address, std::uint32_t flag);

/// Whether a loaded library, other than the one that holds `except`, may start a thread in a handler of fork.
bool mayForkHandlerStartThread(const void* except);

/// A number that changes whenever a library is loaded.
unsigned long long countOfLoads();

/// Rewrites the entries of their global offset tables that lead to an original. It passes over the caller's
/// library and the C library, and over what is hooked already. For one thread at a time.
void hookImports(std::span<const ImportHook> hooks);

}  // namespace gcdump
