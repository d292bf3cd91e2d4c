// The memory of a process beyond its objects: where it lies, and whose malloc it is. Sizes and owners only,
// never the contents of a chunk.
#pragma once

#include <string>
#include <vector>

#include "dumpfmt/model/history.hpp"

namespace gcdump {

/// Stored in dumps: add at the end only.
enum class Area : std::uint8_t {
  Regions,      ///< The parts of the collector's regions that objects and the gaps between them fill.
  Reserve,      ///< The rest of the collector's heap.
  Bookkeeping,  ///< Its card table, mark array and the like.
  MallocInUse,
  MallocFree,
  MallocUnread,  ///< Of an allocator that is not glibc's, or of arenas that do not check out.
  Code,          ///< What the JIT has compiled, and the runtime's stubs.
  LoaderHeaps,
  Stacks,
  Files,
  OtherMappings,
  Unexplained,
};

struct AreaSize {
  Area area = Area::Unexplained;
  std::uint64_t bytes = 0;

  static void describe(auto& table) {
    table.member("area", &AreaSize::area);
    table.member("bytes", &AreaSize::bytes);
  }
};

/// What leads to a chunk that is in use. Stored in dumps: add at the end only.
enum class Reach : std::uint8_t {
  Object,   ///< A managed object, live or dead, directly or through other chunks.
  Library,  ///< The data of a library or of the runtime, or a thread's stack.
  Nothing,
};

/// Sizes of chunks, whether or not their pages are resident.
struct MallocTotals {
  std::string allocator;  ///< "glibc", "musl", "jemalloc", "mimalloc" and so on. Empty if unknown.
  /// Some arenas or chunks could not be read, and are in none of these figures.
  bool isPartial = false;
  std::uint32_t arenas = 0;
  std::uint64_t chunks = 0;
  std::uint64_t usedBytes = 0;  ///< With the chunks that are mapped one by one.
  std::uint64_t freeBytes = 0;
  /// The parts of `usedBytes` with Reach::Library and Reach::Nothing. The owners have the rest.
  std::uint64_t libraryBytes = 0;
  std::uint64_t lostBytes = 0;
  /// The part of `libraryBytes` that is the recorder's history, and none of the program's doing.
  std::uint64_t recorderBytes = 0;
  /// The source is a core without the libraries' data, so what only that leads to counts as lost, or as some
  /// object's.
  bool lacksLibraryData = false;

  static void describe(auto& table) {
    table.member("allocator", &MallocTotals::allocator);
    table.member("is_partial", &MallocTotals::isPartial);
    table.member("arenas", &MallocTotals::arenas);
    table.member("chunks", &MallocTotals::chunks);
    table.member("used_bytes", &MallocTotals::usedBytes);
    table.member("free_bytes", &MallocTotals::freeBytes);
    table.member("library_bytes", &MallocTotals::libraryBytes);
    table.member("lost_bytes", &MallocTotals::lostBytes);
    table.member("recorder_bytes", &MallocTotals::recorderBytes);
    table.member("lacks_library_data", &MallocTotals::lacksLibraryData);
  }
};

/// The chunks of one size that nothing leads to.
struct LostChunks {
  std::uint64_t size = 0;
  std::uint64_t count = 0;

  static void describe(auto& table) {
    table.member("size", &LostChunks::size);
    table.member("count", &LostChunks::count);
  }
};

/// A sampled call of malloc or its kin whose memory has not been freed.
struct MallocSample {
  /// The managed caller's stack, innermost first. Empty where no managed code is on it.
  std::vector<FrameId> frames;
  std::uint64_t size = 0;
  /// How many bytes of such allocations the sample stands for.
  std::uint64_t weight = 0;
  std::uint64_t timeMs = 0;  ///< As in Moment.
  std::uint64_t work = 0;
  Reach reach = Reach::Nothing;
  ObjectId owner = kNone<ObjectId>;  ///< With Reach::Object.

  static void describe(auto& table) {
    table.member("frames", &MallocSample::frames);
    table.member("size", &MallocSample::size);
    table.member("weight", &MallocSample::weight);
    table.member("time_ms", &MallocSample::timeMs);
    table.member("work", &MallocSample::work);
    table.member("reach", &MallocSample::reach);
    table.member("owner", &MallocSample::owner);
  }
};

struct NativeMemory {
  /// With Fact::Areas. With Fact::Residency they are resident bytes, and add up to
  /// ProcessInfo::residentBytes. Otherwise they are committed sizes.
  std::vector<AreaSize> areas;
  /// These three with Fact::Malloc, except that the allocator's name may be known without.
  MallocTotals malloc;
  /// The bytes of the chunks that an object leads to. One that several lead to counts for one of them.
  SparseColumn<std::uint64_t> owners;
  std::vector<LostChunks> lost;       ///< The sizes with the most bytes, up to 64 of them.
  std::vector<MallocSample> samples;  ///< With Fact::MallocSamples. Oldest first.

  static void describe(auto& archive, auto& self) {
    archive.table("areas", self.areas);
    archive.record("malloc", self.malloc);
    archive.column("native_owners.object", self.owners.objects);
    archive.column("native_owners.bytes", self.owners.values);
    archive.table("lost_chunks", self.lost);
    archive.table("malloc_samples", self.samples);
  }
};

}  // namespace gcdump
