// Follows objects from one snapshot of a recorder to another.
#pragma once

#include <optional>

#include "analyzer/growth/series.hpp"

namespace gcdump {

/// Whether one recorder took both, in this order, and followed objects in between.
bool sharesIdentity(const ProcessInfo& earlier, const ProcessInfo& later, const Provenance& laterProvenance);

/// The objects of `later` that already existed in the snapshot of that sequence number.
BitSet<ObjectId> survivorsSince(const Snapshot& later, std::uint32_t sequence);

/// For each of the last dump's TypeSummary rows, how many of its live objects the first dump had too.
std::optional<std::vector<std::uint64_t>> survivorsByType(const Series& series);

/// What became of an object of `earlier`: kNone if it was collected. The two must share identity.
ObjectId followObject(const Snapshot& earlier, ObjectId object, const Snapshot& later);

}  // namespace gcdump
