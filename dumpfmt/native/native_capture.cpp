#include "dumpfmt/native/native_capture.hpp"

namespace gcdump::native {
namespace {

/// Of a mapped library that can stand in for glibc's malloc, or else of another C library. Empty if there is
/// none.
std::string otherAllocatorIn(const NativeSource& source) {
  for (const Mapping& mapping : source.mappings) {
    const std::string file = fileNameOf(mapping.name);
    if (const std::size_t word = file.find("malloc"); file.starts_with("lib") && word != std::string::npos &&
                                                      !file.starts_with("libc_") &&
                                                      file.find(".so") != std::string::npos)
      return file.substr(3, word + 6 - 3);
  }
  if (source.libc == Libc::Ucrt) return "Windows";
  return source.libc == Libc::Musl ? "musl" : "";
}

}  // namespace

NativeCapture::NativeCapture(const NativeSource& source, const HeapLayout& layout, Snapshot& snapshot)
    : snapshot_(snapshot),
      memory_(source.memory, source.pages),
      zones_(source.mappings, source.pages == nullptr, source.memory, layout),
      blocks_(source.libc == Libc::Glibc ? findMallocBlocks(memory_, zones_) : MallocBlocks{}) {
  zones_.claimLoaderHeaps();
  if (source.residency == nullptr) {
    for (const Zone& zone : zones_.all()) committed_.add(zone);
  }
  const Residency& residency = source.residency != nullptr ? *source.residency : committed_;

  // A library may bring an allocator for its own use. The runtime alone takes more than this from malloc.
  constexpr std::uint64_t kLeastOfRuntime = 1 << 20;
  MallocTotals& totals = snapshot.native.malloc;
  totals.allocator = blocks_.heapBytes() < kLeastOfRuntime ? otherAllocatorIn(source) : "";
  const bool isGlibc = totals.allocator.empty() && !blocks_.blocks.empty();
  if (totals.allocator.empty() && (isGlibc || std::ranges::any_of(zones_.all(), &Zone::isOfLibc)))
    totals.allocator = "glibc";

  WalkSums sums;
  if (isGlibc) {
    table_.emplace(blocks_.blocks, source.budget);
    sums = walkChunks(memory_, blocks_, residency, *table_);
    if (table_->hasOverflowed()) table_.reset();
  }
  if (table_) {
    ownership_.emplace(memory_, zones_, *table_, source.recorder);
    totals.isPartial = blocks_.isPartial || sums.isPartial;
    totals.arenas =
        blocks_.arenas.size() + std::ranges::count_if(blocks_.blocks, [](const MallocBlock& block) {
          return block.kind == MallocBlock::Kind::MainHeap && block.arena == Address{};
        });
    totals.usedBytes = sums.usedBytes;
    totals.freeBytes = sums.freeBytes;
    totals.lacksLibraryData = std::ranges::none_of(zones_.all(), [&](const Zone& zone) {
      return zone.isOfLibc && zone.isWritable && memory_.has(zone.start);
    });
  }
  sumAreas(residency, sums, isGlibc);
  snapshot.provenance.provide({Fact::Areas});
  if (source.residency == nullptr) return;
  snapshot.provenance.provide({Fact::Residency});
  snapshot.process.residentBytes = residency.total();
}

void NativeCapture::sumAreas(const Residency& residency, const WalkSums& sums, bool isGlibc) {
  std::array<std::uint64_t, raw(Area::Unexplained) + 1> bytes{};
  std::uint64_t unexplained = residency.total();
  for (const Zone& zone : zones_.all()) {
    // Nothing tells another allocator's memory from the little else that is unclaimed.
    const bool isUnread = isGlibc ? zone.isUnclaimed() && blocks_.isPartial
                                  : zone.isUnclaimed() || zone.area == Area::MallocInUse;
    const std::uint64_t resident = residency.bytesIn(zone);
    bytes[raw(isUnread ? Area::MallocUnread : zone.area)] += resident;
    unexplained -= resident;
  }
  bytes[raw(Area::Unexplained)] = unexplained;
  for (const auto& [area, part] :
       {std::pair(Area::MallocUnread, sums.residentUnread), std::pair(Area::MallocFree, sums.residentFree)}) {
    const std::uint64_t moved = std::min(part, bytes[raw(Area::MallocInUse)]);
    bytes[raw(Area::MallocInUse)] -= moved;
    bytes[raw(area)] += moved;
  }
  for (std::size_t area = 0; area < bytes.size(); ++area) {
    if (bytes[area] != 0) snapshot_.native.areas.push_back({static_cast<Area>(area), bytes[area]});
  }
}

void NativeCapture::settle(const ObjectIndex& objects, std::uint64_t objectCount) {
  if (!ownership_) return;
  NativeMemory& native = snapshot_.native;
  ownership_->settle(objects, objectCount, native);
  std::uint64_t others = native.malloc.lostBytes;
  for (const std::uint64_t bytes : native.owners.values) others += bytes;
  native.malloc.libraryBytes = native.malloc.usedBytes - others;
  snapshot_.provenance.provide({Fact::Malloc});
}

std::optional<NativeCapture::Holder> NativeCapture::holderOf(Address allocation, std::uint64_t size) const {
  // What malloc rounds up to, and what it leaves over rather than split off.
  constexpr std::uint64_t kMostSlack = 2 * glibc::kSmallestChunk;
  const ChunkId chunk = table_ ? table_->find(allocation) : kNone<ChunkId>;
  if (!isSome(chunk)) return std::nullopt;
  const Extent extent = table_->extentOf(chunk);
  const std::uint64_t room = extent.end + kWord - allocation;
  const bool isMapped = (memory_.word(extent.start + kWord) & glibc::kIsMapped) != 0;
  const bool fits =
      size <= room &&
      (isMapped || (allocation == extent.start + glibc::kChunkHeader && room - size <= kMostSlack));
  if (!fits) return std::nullopt;
  return Holder{ownership_->reachOf(chunk), ownership_->ownerOf(chunk)};
}

}  // namespace gcdump::native
