// What the rules about the large object heap share.
#pragma once

#include "analyzer/findings/inquiry.hpp"

namespace gcdump {

inline constexpr std::string_view kLargeBufferAdvice =
    "Rent such buffers from ArrayPool<T>.Shared, reuse one, or work in smaller pieces.";

/// The least size that is just under the line. This leaves out buffers of 81,920 bytes, the size that is
/// chosen on purpose to stay clear of the default threshold.
inline std::uint64_t nearThreshold(const Snapshot& snapshot) {
  return snapshot.process.lohThreshold / 100 * 97;
}

/// Says what the threshold is, and what it costs to pass it.
std::string thresholdSentence(const Snapshot& snapshot);

/// "100,024 bytes", or "85,000 to 100,024 bytes".
std::string sizeRange(std::uint64_t smallest, std::uint64_t largest);
std::string sizeRange(const Snapshot& snapshot, std::span<const ObjectId> objects);

/// Arrays and strings at, above or just under the threshold, dead or alive, ascending. Pinned and frozen ones
/// are left out, since their heaps have no threshold.
const std::vector<ObjectId>& bigObjectsOf(const Heap& heap);

inline bool isLarge(const Snapshot& snapshot, ObjectId object) {
  return snapshot.sizeOf(object) >= snapshot.process.lohThreshold;
}

/// Says how many of the objects are large, and how many just under the line. `what` is what became of them.
void explainBigObjects(const Snapshot& snapshot, std::span<const ObjectId> objects, std::string_view what,
                       Finding& finding);

}  // namespace gcdump
