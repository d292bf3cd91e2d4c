#pragma once

#include <vector>

#include "gc/interface/interface.hpp"

namespace gcdump {

enum class WeakHandleId : std::uint32_t {};

/// Follows objects for a recorder that has no part in the collector's scan of weak pointers. Handles are used
/// again rather than destroyed, since that must not happen while a collection scans their table.
class WeakHandles {
 public:
  explicit WeakHandles(gcapi::HandleManager& manager) : manager_(manager) {}

  /// For a thread in cooperative mode. Throws std::bad_alloc.
  WeakHandleId hold(gcapi::Object* object);
  /// Null once the object has been collected, which is after any finalizer.
  gcapi::Object* targetOf(WeakHandleId id) const { return *handles_[raw(id)]; }

  /// Whether all are taken, and they have doubled since the last `keepOnly`.
  bool needsSweeping() const { return spare_.empty() && handles_.size() >= sweepAt_; }
  /// Lets `hold` use all others again.
  void keepOnly(const std::vector<WeakHandleId>& used);
  /// Between collections.
  void destroyAll();

  const std::vector<gcapi::Handle>& all() const { return handles_; }

 private:
  static constexpr std::size_t kFewestToSweep = 1024;

  gcapi::HandleManager& manager_;
  std::vector<gcapi::Handle> handles_;
  std::vector<WeakHandleId> spare_;
  std::size_t sweepAt_ = kFewestToSweep;
};

}  // namespace gcdump
