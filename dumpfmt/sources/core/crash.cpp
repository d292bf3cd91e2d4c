#include "dumpfmt/sources/core/crash.hpp"

#include <set>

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

void explainCrash(std::span<const StoppedThread> threads, bool hasCollectorFailed, Snapshot& snapshot) {
  ProcessInfo& process = snapshot.process;
  // Of every thread: with no memory left, the one that gives up first may be busy with something else.
  std::vector<ObjectId> thrown;
  for (const StoppedThread& thread : threads) thrown.push_back(snapshot.objectAt(thread.exception));
  if (!holdsOutOfMemory(snapshot, std::move(thrown))) return;
  // The exception also stands for a failed malloc, and for an array of impossible length.
  const bool isAtLimit = process.heapHardLimit != 0 && hasCollectorFailed;
  process.memoryEnd = isAtLimit ? MemoryEnd::HeapLimit : MemoryEnd::Machine;
  process.memoryEndLimit = isAtLimit ? process.heapHardLimit : 0;
}

}  // namespace gcdump
