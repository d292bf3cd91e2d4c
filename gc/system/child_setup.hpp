// The first steps of a forked child, which make it harmless to its host and independent of it.
#pragma once

#include <sys/types.h>

#include <initializer_list>

#include "dumpfmt/clr/memory.hpp"
#include "gc/system/host.hpp"

namespace gcdump {

/// Drops the host's signal handlers, one of which would delete its diagnostics socket. Makes the caller die
/// with `host`, at the deadline, and first of all when memory runs out.
void becomeExpendable(pid_t host, Deadline deadline);

/// Replaces the mappings that the runtime shares between its writable and executable views, and so also with
/// a child, by private copies. They hold its types and its code. Returns those that were executable.
std::vector<MemoryRange> copyRuntimeMappings();

/// Inherited pipes and sockets would keep the host's peers waiting for their end.
void closeDescriptorsExcept(std::initializer_list<int> kept);

/// Keeps a crash from writing the host's memory to disk. The caller can no longer list its descriptors.
void forbidCoreFile();

/// Keeps to one core and to small pages, so that memory grows slowly enough to be watched.
void growSlowly();

}  // namespace gcdump
