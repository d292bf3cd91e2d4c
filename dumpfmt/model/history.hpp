// What only a recorder knows, because no heap shows it: past allocations, and where objects came from.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "dumpfmt/base/column.hpp"

namespace gcdump {

enum class FrameId : std::uint32_t {};
enum class SiteId : std::uint32_t {};

struct Frame {
  MethodId method = kNone<MethodId>;
  std::string file;  ///< Empty without a portable PDB.
  std::uint32_t line = 0;

  static void describe(auto& table) {
    table.member("method", &Frame::method);
    table.member("file", &Frame::file);
    table.member("line", &Frame::line);
  }
};

/// Sites whose stacks agree in so many inner frames are one place in the code. The recorder keeps the totals
/// of a place when it forgets its sites.
inline constexpr std::ptrdiff_t kFramesOfPlace = 4;

/// The allocations of one type from one stack since the process started, dead ones included.
struct AllocationSite {
  TypeId type = kNone<TypeId>;
  std::vector<FrameId> frames;  ///< Innermost first.
  /// On the LOH, where every allocation is counted. Of the others, these figures cover the sampled ones.
  bool isLarge = false;
  std::uint64_t count = 0;
  std::uint64_t bytes = 0;
  std::uint64_t smallestSize = 0;
  std::uint64_t largestSize = 0;
  std::uint64_t weight = 0;  ///< Of all its samples together: see Birth::weight.

  static void describe(auto& table) {
    table.member("type", &AllocationSite::type);
    table.member("frames", &AllocationSite::frames);
    table.member("is_large", &AllocationSite::isLarge);
    table.member("count", &AllocationSite::count);
    table.member("bytes", &AllocationSite::bytes);
    table.member("smallest_size", &AllocationSite::smallestSize);
    table.member("largest_size", &AllocationSite::largestSize);
    table.member("weight", &AllocationSite::weight);
  }
};

/// A point in a process's life, on two clocks that start with its recorder. Work counts the times that a
/// thread asked the collector for more memory, about 8 kB each, so it stands still while the program is idle.
struct Moment {
  std::uint64_t timeMs = 0;
  std::uint64_t work = 0;

  static void describe(auto& table) {
    table.member("time_ms", &Moment::timeMs);
    table.member("work", &Moment::work);
  }
};

inline constexpr std::uint32_t kBytesPerWork = 8192;

/// When a sampled object was allocated.
struct Birth {
  std::uint64_t timeMs = 0;  ///< As in Moment.
  std::uint64_t work = 0;
  /// How much work the sample stands for, since the rate of sampling varies.
  std::uint64_t weight = 1;

  static void describe(auto& table) {
    table.member("time_ms", &Birth::timeMs);
    table.member("work", &Birth::work);
    table.member("weight", &Birth::weight);
  }
};

/// What became of the finalizable instances of a type since the process started.
struct FinalizationCount {
  TypeId type = kNone<TypeId>;
  std::uint64_t allocated = 0;
  std::uint64_t finalized = 0;

  static void describe(auto& table) {
    table.member("type", &FinalizationCount::type);
    table.member("allocated", &FinalizationCount::allocated);
    table.member("finalized", &FinalizationCount::finalized);
  }
};

/// A stretch of objects that an earlier snapshot of the same recorder already held. The pair of `firstSeen`
/// and the address in that snapshot identifies an object for life. Objects outside every range are new in
/// this one.
struct SurvivorRange {
  Address start{};
  std::uint64_t size = 0;
  std::uint32_t firstSeen = 0;  ///< A ProcessInfo::sequence.
  Address firstAddress{};       ///< Where `start` was then.

  static void describe(auto& table) {
    table.member("start", &SurvivorRange::start);
    table.member("size", &SurvivorRange::size);
    table.member("first_seen", &SurvivorRange::firstSeen);
    table.member("first_address", &SurvivorRange::firstAddress);
  }
};

struct History {
  IdVector<FrameId, Frame> frames;
  IdVector<SiteId, AllocationSite> sites;
  /// The site of each object on the heap whose allocation was recorded.
  SparseColumn<SiteId> objectSites;
  std::vector<Birth> births;  ///< One for each of `objectSites`, where the source has Fact::Ages.
  /// When the recorder took its latest snapshots, one for each sequence number and ending with this one.
  std::vector<Moment> snapshots;
  std::vector<FinalizationCount> finalizations;
  std::vector<SurvivorRange> survivors;  ///< In address order.

  static void describe(auto& archive, auto& self) {
    archive.table("frames", self.frames);
    archive.table("sites", self.sites);
    archive.sparse("object_sites", self.objectSites);
    archive.table("births", self.births);
    archive.table("snapshots", self.snapshots);
    archive.table("finalizations", self.finalizations);
    archive.table("survivors", self.survivors);
  }
};

}  // namespace gcdump
