#include "dumpfmt/native/ownership.hpp"

#include <unordered_map>

namespace gcdump::native {
namespace {

// The bits of a claim, by weight. Among equals the higher address wins, which is mostly the younger object.
constexpr std::uint64_t kIsInUse = std::uint64_t{1} << 56;
constexpr std::uint64_t kPointsAtStart = std::uint64_t{1} << 55;
constexpr std::uint64_t kHasFinalizer = std::uint64_t{1} << 54;
constexpr int kLengthShift = 48;

bool isOpen(ChunkState state) {
  return state == ChunkState::Unreached || state == ChunkState::Global || state == ChunkState::Hinted;
}

}  // namespace

Ownership::Ownership(const ProcessMemory& memory, const Zones& zones, ChunkTable& table, Address recorder)
    : memory_(memory), table_(table), recorder_(table.find(recorder)) {
  noteStacks(zones);
  noteGlobals(zones);
  if (isSome(recorder_)) table_.setState(recorder_, ChunkState::Recorder);
  claims_.resize(table.ids().size());
}

template <class Visit>
void Ownership::visitPointees(ChunkId chunk, const Visit& visit) const {
  if (table_.isLeaf(chunk)) return;
  const Extent extent = table_.extentOf(chunk);
  // A chunk in use has the first word of the next one's header too. After a mapped chunk that word is another
  // mapping's.
  const std::uint64_t borrowed = extent.size() % kPage == 0 && raw(extent.start) % kPage == 0 ? 0 : kWord;
  memory_.visitWords(Extent{extent.start + glibc::kChunkHeader, extent.end + borrowed}, [&](Address word) {
    if (const ChunkId pointee = table_.find(word); isSome(pointee)) visit(pointee, word);
  });
}

void Ownership::noteStacks(const Zones& zones) {
  const auto note = [&](ChunkId chunk, Address /*word*/) {
    if (table_.stateOf(chunk) != ChunkState::Unreached) return;
    table_.setState(chunk, ChunkState::Hinted);
    pending_.add(chunk);
  };
  for (const Zone& zone : zones.all()) {
    if (zone.area != Area::Stacks) continue;
    memory_.visitWords(zone, [&](Address word) {
      if (const ChunkId chunk = table_.find(word); isSome(chunk)) note(chunk, word);
    });
  }
  // From a stack to its thread's table of thread-local blocks, to those, and to what they hold.
  constexpr int kPerishableLinks = 2;
  std::size_t next = 0;
  for (int depth = 0; depth < kPerishableLinks; ++depth) {
    for (const std::size_t end = pending_.size(); next < end; ++next) visitPointees(pending_[next], note);
  }
  pending_.resize(0);
}

void Ownership::noteGlobals(const Zones& zones) {
  const auto note = [&](const MemoryRange& part) {
    ProcessMemory::visitWords(part.bytes, [&](Address word) {
      const ChunkId chunk = table_.find(word);
      if (!isSome(chunk) || table_.stateOf(chunk) == ChunkState::Global) return;
      table_.setState(chunk, isDeepIn(chunk, word) ? ChunkState::Hinted : ChunkState::Global);
    });
  };
  for (const Zone& zone : zones.all()) {
    if (!zone.isWritable) continue;
    // Statics that are no references lie in the loader heaps.
    if (zone.area == Area::LoaderHeaps && zone.isShared) memory_.visitAtHand(zone, note);
    const bool isData =
        zone.area == Area::Files || zone.area == Area::OtherMappings || zone.area == Area::LoaderHeaps;
    if (isData && !zone.isShared) memory_.visitWritten(zone, note);
  }
}

bool Ownership::isDeepIn(ChunkId chunk, Address word) const {
  constexpr std::uint64_t kLongestPrefix = 256;
  return word - table_.extentOf(chunk).start > kLongestPrefix;
}

void Ownership::offer(ChunkId chunk, Address object, Address word, const Claim& claim) {
  if (claim.isVoid) return;
  const bool pointsAtStart = word == table_.extentOf(chunk).start + glibc::kChunkHeader;
  const std::uint64_t offered = (claim.isDisposed ? 0 : kIsInUse) | (pointsAtStart ? kPointsAtStart : 0) |
                                (claim.hasFinalizer ? kHasFinalizer : 0) |
                                static_cast<std::uint64_t>(std::bit_width(claim.length)) << kLengthShift |
                                raw(object);
  const std::atomic_ref best(claims_[chunk]);
  // Writing first spares a fresh page the second fault that a read would bring.
  for (std::uint64_t known = 0; known < offered && !best.compare_exchange_weak(known, offered);) {
  }
}

void Ownership::flood(ChunkId first, ChunkState state, Depth depth) {
  table_.setState(first, state);
  if (!table_.isLeaf(first)) floodFrom(first, state, depth);
}

void Ownership::floodFrom(ChunkId first, ChunkState state, Depth depth) {
  const std::uint64_t claim = claims_[first];
  for (ChunkId chunk = first;; pending_.removeLast()) {
    visitPointees(chunk, [&](ChunkId pointee, Address word) {
      if (!isOpen(table_.stateOf(pointee)) || claims_[pointee] >= kIsInUse) return;
      if (depth == Depth::Shallow && isDeepIn(pointee, word)) {
        if (table_.stateOf(pointee) == ChunkState::Unreached) table_.setState(pointee, ChunkState::Hinted);
        return;
      }
      table_.setState(pointee, state);
      if (state == ChunkState::Owned) claims_[pointee] = claim;
      pending_.add(pointee);
    });
    if (pending_.empty()) return;
    chunk = pending_.back();
  }
}

void Ownership::settle(const ObjectIndex& objects, std::uint64_t objectCount, NativeMemory& native) {
  // What a library's data reaches is the library's, up to the chunks that objects point at. Otherwise any
  // object with a native peer would own all that the library's contexts lead to.
  for (const ChunkId chunk : table_.ids()) {
    if (table_.stateOf(chunk) == ChunkState::Global && claims_[chunk] < kIsInUse)
      flood(chunk, ChunkState::Library, Depth::Shallow);
  }
  if (isSome(recorder_)) flood(recorder_, ChunkState::Recorder, Depth::Shallow);
  for (const ChunkId chunk : table_.ids()) {
    if (claims_[chunk] >= kIsInUse && isOpen(table_.stateOf(chunk))) flood(chunk, ChunkState::Owned);
  }
  // Hints and disposed objects are full of addresses that they have no more use for, so they come last.
  for (const ChunkId chunk : table_.ids()) {
    if (table_.stateOf(chunk) == ChunkState::Hinted) flood(chunk, ChunkState::Library);
  }
  for (const ChunkId chunk : table_.ids()) {
    if (table_.stateOf(chunk) == ChunkState::Unreached && claims_[chunk] != 0)
      flood(chunk, ChunkState::Owned);
  }
  pending_ = {};
  listOwners(objects, objectCount, native);
  sumTheRest(native);
}

void Ownership::listOwners(const ObjectIndex& objects, std::uint64_t objectCount, NativeMemory& native) {
  // A set of the owners, with ranks, puts them in order without sorting.
  BitSet<ObjectId> owners(objectCount);
  for (const ChunkId chunk : table_.ids()) {
    if (table_.stateOf(chunk) != ChunkState::Owned) continue;
    const ObjectId owner = objects.find(Address{claims_[chunk] % (std::uint64_t{1} << kLengthShift)});
    if (!isSome(owner)) {
      table_.setState(chunk, ChunkState::Library);
      continue;
    }
    claims_[chunk] = raw(owner);
    owners.words[raw(owner) / 64] |= std::uint64_t{1} << raw(owner) % 64;
  }
  Column<std::uint32_t> ranks(owners.words.size() + 1);
  for (std::size_t word = 0; word < owners.words.size(); ++word)
    ranks[word + 1] = ranks[word] + std::popcount(owners.words[word]);
  native.owners.objects.resize(ranks.back());
  native.owners.values.resize(ranks.back());
  for (const ChunkId chunk : table_.ids()) {
    const ObjectId owner = ownerOf(chunk);
    if (!isSome(owner)) continue;
    const std::uint64_t lower = owners.words[raw(owner) / 64] & ((std::uint64_t{1} << raw(owner) % 64) - 1);
    const std::size_t row = ranks[raw(owner) / 64] + std::popcount(lower);
    native.owners.objects[row] = owner;
    native.owners.values[row] += table_.extentOf(chunk).size();
  }
}

void Ownership::sumTheRest(NativeMemory& native) const {
  constexpr std::size_t kSizesKept = 64;
  std::unordered_map<std::uint64_t, std::uint64_t> counts;
  for (const ChunkId chunk : table_.ids()) {
    native.malloc.chunks += table_.stateOf(chunk) != ChunkState::Absent ? 1 : 0;
    if (table_.stateOf(chunk) == ChunkState::Recorder)
      native.malloc.recorderBytes += table_.extentOf(chunk).size();
    if (table_.stateOf(chunk) == ChunkState::Unreached) ++counts[table_.extentOf(chunk).size()];
  }
  for (const auto& [size, count] : counts) {
    native.lost.push_back({size, count});
    native.malloc.lostBytes += size * count;
  }
  std::ranges::sort(native.lost, std::greater{},
                    [](const LostChunks& lost) { return std::pair(lost.size * lost.count, lost.size); });
  native.lost.resize(std::min(native.lost.size(), kSizesKept));
}

Reach Ownership::reachOf(ChunkId chunk) const {
  if (table_.stateOf(chunk) == ChunkState::Owned) return Reach::Object;
  return table_.stateOf(chunk) == ChunkState::Unreached ? Reach::Nothing : Reach::Library;
}

}  // namespace gcdump::native
