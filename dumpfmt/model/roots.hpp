// Everything outside the heap that points into it.
#pragma once

#include <cstdint>
#include <string>

#include "dumpfmt/base/ids.hpp"

namespace gcdump {

/// Stored in dumps: add at the end only. Frozen objects live without any root.
enum class RootKind : std::uint8_t {
  Static,
  ThreadStatic,
  Stack,
  StrongHandle,
  PinnedHandle,
  AsyncPinnedHandle,
  RefCountedHandle,
  FinalizerQueue,  ///< Dead, and waiting for its finalizer to run.
  Other,           ///< A strong root that the source does not explain.
  WeakShortHandle,
  WeakLongHandle,
  WeakOtherHandle,
  DependentHandle,    ///< The object is the key; the value is a Dependent reference of it.
  CollectibleStatic,  ///< Only names a slot of `container`, which lives as long as its load context.
};

constexpr bool keepsAlive(RootKind kind) {
  return kind <= RootKind::Other;
}

constexpr bool isStatic(RootKind kind) {
  return kind == RootKind::Static || kind == RootKind::ThreadStatic || kind == RootKind::CollectibleStatic;
}

struct Root {
  RootKind kind = RootKind::Other;
  /// kNone for a handle that holds nothing. For a struct static, its box.
  ObjectId object = kNone<ObjectId>;
  Address slot{};                  ///< Of the handle, stack slot or static.
  FieldId field = kNone<FieldId>;  ///< Of a static. Its declaringType is kNone where the source lacks it.
  /// Of a static: the runtime's array that stores it. That array's reference is this same root over again.
  ObjectId container = kNone<ObjectId>;
  ThreadId thread = kNone<ThreadId>;
  MethodId method = kNone<MethodId>;
  bool isInterior = false;
  bool isPinned = false;
  /// Of a stack root: a word that looks like a reference, found without the runtime's help. It may be stale.
  bool isConservative = false;

  static void describe(auto& table) {
    table.member("kind", &Root::kind);
    table.member("object", &Root::object);
    table.member("slot", &Root::slot);
    table.member("field", &Root::field);
    table.member("container", &Root::container);
    table.member("thread", &Root::thread);
    table.member("method", &Root::method);
    table.member("is_interior", &Root::isInterior);
    table.member("is_pinned", &Root::isPinned);
    table.member("is_conservative", &Root::isConservative);
  }
};

struct Thread {
  std::uint32_t osId = 0;
  std::uint32_t managedId = 0;
  bool isFinalizer = false;

  static void describe(auto& table) {
    table.member("os_id", &Thread::osId);
    table.member("managed_id", &Thread::managedId);
    table.member("is_finalizer", &Thread::isFinalizer);
  }
};

}  // namespace gcdump
