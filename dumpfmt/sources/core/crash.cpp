#include "dumpfmt/sources/core/crash.hpp"

#include <set>

#include "dumpfmt/sources/dac/collector_state.hpp"
#include "dumpfmt/sources/dac/roots.hpp"

namespace gcdump {
namespace {

bool derivesFrom(const Snapshot& snapshot, ObjectId object, std::string_view name) {
  TypeId type = snapshot.objects.types[object];
  while (isSome(type) && snapshot.types[type].name != name) type = snapshot.types[type].base;
  return isSome(type);
}

/// Tasks, reflection and static constructors wrap an exception in others, some by way of an array.
bool holdsOutOfMemory(const Snapshot& snapshot, std::vector<ObjectId> pending) {
  for (std::set<ObjectId> seen; !pending.empty();) {
    const ObjectId object = pending.back();
    pending.pop_back();
    if (!isSome(object) || !seen.insert(object).second) continue;
    if (derivesFrom(snapshot, object, "System.OutOfMemoryException")) return true;
    if (derivesFrom(snapshot, object, "System.Exception") ||
        snapshot.typeOf(object).name.ends_with("Exception[]")) {
      const auto targets = snapshot.objects.targetsOf(object);
      pending.insert(pending.end(), targets.begin(), targets.end());
    }
  }
  return false;
}

}  // namespace

void describeCrash(const ProcessImage& core, DacProcess& dac, Snapshot& snapshot) {
  ProcessInfo& process = snapshot.process;
  process.hasCrashed = core.hasCrashed;
  if (!process.hasCrashed) return;
  // Of every thread: with no memory left, the one that gives up first may be busy with something else.
  std::vector<ObjectId> thrown;
  for (const ManagedThread& thread : readThreads(dac)) thrown.push_back(snapshot.objectAt(thread.exception));
  if (!holdsOutOfMemory(snapshot, std::move(thrown))) return;
  // The exception also stands for a failed malloc, and for an array of impossible length.
  const bool isAtLimit = process.heapHardLimit != 0 && hasCollectorFailed(dac);
  process.memoryEnd = isAtLimit ? MemoryEnd::HeapLimit : MemoryEnd::Machine;
  process.memoryEndLimit = isAtLimit ? process.heapHardLimit : 0;
}

}  // namespace gcdump
