// Follows objects from one snapshot of a recorder to another.
#pragma once

#include <optional>

#include "analyzer/history/series.hpp"

namespace gcdump {

/// Whether one recorder took both, in this order, and followed objects in between.
bool sharesIdentity(const ProcessInfo& earlier, const ProcessInfo& later, const Provenance& laterProvenance);

inline constexpr std::uint32_t kMaxAge = UINT16_MAX;

/// For each object, how many earlier snapshots of the recorder had it too, up to kMaxAge. Empty where the
/// source does not follow objects, and in a recorder's first snapshot.
const Column<std::uint16_t, ObjectId>& agesOf(const Heap& heap);

/// For each of the last dump's TypeSummary rows, how many of its live objects the first dump had too.
std::optional<std::vector<std::uint64_t>> survivorsByType(const Series& series);

/// Where an object lay in the first snapshot that had it.
Address firstAddressOf(const Snapshot& snapshot, ObjectId object);

/// What became of an object of `earlier`: kNone if it was collected. The two must share identity.
ObjectId followObject(const Snapshot& earlier, ObjectId object, const Snapshot& later);

}  // namespace gcdump
