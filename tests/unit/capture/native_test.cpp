#include <map>
#include <random>

#include "dumpfmt/native/native_capture.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/fake_process.hpp"

namespace gcdump {
namespace {

namespace glibc = native::glibc;

/// A process with glibc's main arena, a second one and a mapped chunk.
class MallocProcess {
 public:
  static constexpr Address kMainHeap{0x5555'0000'0000}, kOtherHeap{0x7f00'0400'0000},
      kMapped{0x7f00'1000'0000};
  /// It follows at once, since in a core a chunk may span a gap of untouched pages.
  static constexpr Address kLibcData{0x7f00'1000'4000}, kMainArena = kLibcData + 0x100;
  static constexpr Address kOtherArena = kOtherHeap + glibc::kHeapHeaderSize;
  static constexpr std::uint64_t kSize = 0x4000;

  MallocProcess() {
    for (const Address start : {kMainHeap, kOtherHeap, kMapped, kLibcData}) {
      pieces[start].resize(kSize / 8);
      mappings.push_back(
          {raw(start), raw(start + kSize), "rw-p", start == kLibcData ? "/lib/libc.so.6" : ""});
    }
    write(kOtherHeap, kOtherArena);
    for (const std::uint64_t offset : {16, 24}) write(kOtherHeap + offset, kSize);
    write(kMapped + 8, kSize | glibc::kIsMapped);
    for (const auto& [arena, next, first] : {std::tuple(kMainArena, kOtherArena, kMainHeap),
                                             std::tuple(kOtherArena, kMainArena, kOtherHeap + 2256)}) {
      for (const std::uint64_t link : {0, 8})
        write(arena + glibc::kLastBin + link, arena + glibc::kLastBin - 16);
      write(arena + glibc::kNextArena, next);
      write(arena + glibc::kSystemBytes, kSize);
      setTop(arena, first);
    }
    for (int count = 0; count < 40; ++count) write(kLibcData + 0x1000 + 8 * count, take(32));
  }

  template <class T>
  void write(Address address, T value) {
    auto& [start, words] = *std::prev(pieces.upper_bound(address));
    words.at((address - start) / 8) = raw(value);
  }

  /// Returns the address of the contents.
  Address take(std::uint64_t size, Address arena = kMainArena) {
    const Address chunk = tops_[arena];
    write(chunk + 8, size | glibc::kPreviousIsUsed);
    setTop(arena, chunk + size);
    return chunk + 16;
  }

  void link(Address place, Address target) { write(place, raw(target) ^ raw(place) >> 12); }

  Address hold(const std::string& typeName, Address pointer) {
    const Address object =
        managed.allocate(managed.defineClass("App", typeName, {{"memory", metadata::ElementType::IntPtr}}));
    managed.set(object, 0, pointer);
    return object;
  }

  Snapshot capture(std::uint64_t budget = UINT64_MAX) {
    std::vector<MemoryRange> ranges = managed.ranges();
    for (const auto& [start, words] : pieces) ranges.push_back({start, std::as_bytes(std::span(words))});
    const Memory memory(ranges);
    Snapshot snapshot;
    native::NativeCapture native({.memory = memory, .mappings = mappings, .budget = budget, .libc = libc},
                                 managed.layout, snapshot);
    Capture(memory, managed, snapshot).walk(managed.layout, {.native = &native});
    return snapshot;
  }

  Libc libc = Libc::Glibc;
  FakeProcess managed;
  std::map<Address, std::vector<std::uint64_t>> pieces;
  std::vector<Mapping> mappings;

 private:
  void setTop(Address arena, Address top) {
    write(arena + glibc::kTop, tops_[arena] = top);
    write(top + 8, (kSize - raw(top) % kSize) | glibc::kPreviousIsUsed);
  }

  std::map<Address, Address> tops_;
};

using BytesByOwner = std::map<std::string, std::uint64_t>;

BytesByOwner bytesByOwner(const Snapshot& snapshot) {
  BytesByOwner bytes;
  snapshot.native.owners.forEach(
      [&](ObjectId owner, std::uint64_t owned) { bytes[snapshot.typeOf(owner).name] += owned; });
  return bytes;
}

std::uint64_t bytesOf(const Snapshot& snapshot, Area area) {
  const auto found = std::ranges::find(snapshot.native.areas, area, &AreaSize::area);
  return found != snapshot.native.areas.end() ? found->bytes : 0;
}

/// Two chunks of 48 bytes in a fast bin, two of 64 in a thread's cache, and one of 1024 that is plainly free.
void addFreeChunks(MallocProcess& process) {
  const Address first = process.take(48);
  const Address second = process.take(48);
  process.write(MallocProcess::kMainArena + glibc::kFastBins + 8, first - 16);
  process.link(first, second - 16);
  process.link(second, {});

  const Address cache = process.take(0x290);
  process.write(MallocProcess::kLibcData, cache);
  const Address newer = process.take(64);
  const Address older = process.take(64);
  process.write(cache + 128 + 2 * 8, newer);
  process.link(newer, older);
  process.link(older, {});
  for (const Address entry : {newer, older}) process.write(entry + 8, 0x1234);

  process.take(1024);
  const Address next = process.take(32);
  process.write(next - 8, 32);
  process.write(MallocProcess::kLibcData + 8, next);
}

TEST_CASE("a chunk is an object's, a library's or lost") {
  MallocProcess process;
  const Address context = process.take(96);
  const Address buffer = process.take(2048, MallocProcess::kOtherArena);
  const Address global = process.take(512);
  process.hold("Stream", context + 40);
  process.write(context, buffer + 1000);
  process.write(context + 8, global);
  process.write(buffer, context);
  // The library lists its contexts, and still they are their objects'.
  process.write(MallocProcess::kLibcData, global);
  process.write(global, context);
  process.hold("Image", MallocProcess::kMapped + 16);
  const Address lost = process.take(256);
  process.write(lost, process.take(256));
  // A word that is left over from smaller chunks.
  process.write(global + 16, buffer + 1000);
  // A link that the allocator has left behind.
  process.write(global + 8, lost - 16);

  const Snapshot snapshot = process.capture();
  CHECK(bytesByOwner(snapshot) ==
        BytesByOwner{{"App.Image", MallocProcess::kSize}, {"App.Stream", 96 + 2048}});
  const MallocTotals& totals = snapshot.native.malloc;
  CHECK(std::tuple(totals.allocator, totals.arenas, totals.chunks, totals.isPartial) ==
        std::tuple("glibc", 2, 46, false));
  CHECK(totals.libraryBytes == 2256 + 40 * 32 + 512);
  CHECK(totals.lostBytes == 512);
  REQUIRE(snapshot.native.lost.size() == 1);
  CHECK(snapshot.native.lost[0].count == 2);
}

TEST_CASE("of the arrays that point at a chunk, the longest owns it") {
  MallocProcess process;
  const Address chunk = process.take(64);
  const Address type = process.managed.defineArray(
      process.managed.defineStruct("Slot", {{"key"}, {"memory", metadata::ElementType::IntPtr}}));
  for (const std::uint32_t length : {4, 16, 8})
    process.managed.set(process.managed.allocate(type, length), 2, chunk);
  const Snapshot snapshot = process.capture();
  REQUIRE(snapshot.native.owners.size() == 1);
  CHECK(snapshot.objects.lengths[snapshot.native.owners.objects[0]] == 16);
}

TEST_CASE("freed chunks are neither owned nor lost, with or without the main arena") {
  MallocProcess process;
  const std::uint64_t freeBefore = process.capture().native.malloc.freeBytes;
  const Address first = process.take(32) + 32;
  process.write(MallocProcess::kLibcData + 16, first - 32);
  addFreeChunks(process);
  process.hold("Stale", first);
  const bool hasArena = GENERATE(true, false);
  if (!hasArena) process.pieces.erase(MallocProcess::kLibcData);

  const Snapshot snapshot = process.capture();
  const MallocTotals& totals = snapshot.native.malloc;
  CHECK(totals.freeBytes == freeBefore - (32 + 0x290 + 2 * 64 + 32));
  CHECK(totals.usedBytes + totals.freeBytes == 3 * MallocProcess::kSize);
  CHECK(bytesOf(snapshot, Area::MallocFree) == totals.freeBytes);
  CHECK(totals.lostBytes == MallocProcess::kSize + (hasArena ? 0 : 42 * 32 + 0x290));
  CHECK(std::tuple(totals.arenas, totals.isPartial, totals.lacksLibraryData) ==
        std::tuple(2, false, !hasArena));
  CHECK(snapshot.native.owners.size() == 0);
}

TEST_CASE("an arena that is not linked yet is no damage") {
  MallocProcess process;
  process.write(MallocProcess::kMainArena + glibc::kNextArena, MallocProcess::kMainArena);
  process.write(MallocProcess::kOtherArena + glibc::kNextArena, Address{});
  const MallocTotals totals = process.capture().native.malloc;
  CHECK(std::tuple(totals.arenas, totals.isPartial) == std::tuple(2, false));
}

TEST_CASE("without the memory for owners there are the same areas") {
  MallocProcess process;
  addFreeChunks(process);
  const Snapshot whole = process.capture();
  const Snapshot frugal = process.capture(GENERATE(0, 1000));
  CHECK(whole.provenance.has(Fact::Malloc));
  CHECK_FALSE(frugal.provenance.has(Fact::Malloc));
  for (const AreaSize& area : whole.native.areas) CHECK(bytesOf(frugal, area.area) == area.bytes);
}

TEST_CASE("memory that is not glibc's is one area, under its allocator's name") {
  MallocProcess process;
  const auto [library, libc, name] = GENERATE(
      table<std::string, Libc, std::string>({{"/lib/ld-musl-x86_64.so.1", Libc::Musl, "musl"},
                                             {"/C:/Windows/System32/ucrtbase.dll", Libc::Ucrt, "Windows"},
                                             {"/lib/libtcmalloc_minimal.so.4", Libc::Glibc, "tcmalloc"},
                                             {"/lib/libc.so.6", Libc::Glibc, "glibc"}}));
  process.libc = libc;
  process.mappings.back().name = library;
  for (auto& piece : process.pieces) std::ranges::fill(piece.second, 7);
  const Snapshot snapshot = process.capture();
  CHECK(snapshot.native.malloc.allocator == name);
  CHECK_FALSE(snapshot.provenance.has(Fact::Malloc));
  CHECK(bytesOf(snapshot, Area::MallocUnread) == 3 * MallocProcess::kSize);
}

TEST_CASE("a damaged heap is read up to the damage") {
  MallocProcess process;
  process.hold("Before", process.take(64));
  const Address damaged = process.take(64);
  process.write(damaged - 8, GENERATE(1ULL, 17ULL, 73ULL, 0x10001ULL, ~14ULL));
  const Snapshot snapshot = process.capture();
  CHECK(snapshot.native.malloc.isPartial);
  CHECK(bytesByOwner(snapshot) == BytesByOwner{{"App.Before", 64}});
  CHECK(bytesOf(snapshot, Area::MallocUnread) == MallocProcess::kSize - 40 * 32 - 64);
}

TEST_CASE("a fast bin that runs in a circle is left") {
  MallocProcess process;
  const std::array chunks{process.take(32), process.take(32), process.take(32)};
  process.write(MallocProcess::kMainArena + glibc::kFastBins, chunks[0] - 16);
  for (std::size_t index = 0; index < 3; ++index) process.link(chunks[index], chunks[index % 2 + 1] - 16);
  CHECK(process.capture().native.malloc.isPartial);
  CHECK(process.capture(0).provenance.has(Fact::Areas));
}

TEST_CASE("any damage to the arenas leaves figures that add up") {
  std::size_t partial = 0;
  for (std::uint32_t seed = 0; seed < 400; ++seed) {
    CAPTURE(seed);
    MallocProcess process;
    addFreeChunks(process);
    process.hold("Owner", process.take(64, MallocProcess::kOtherArena));
    std::vector<std::uint64_t*> words;
    for (auto& piece : process.pieces) {
      for (std::uint64_t& word : piece.second) {
        if (word != 0) words.push_back(&word);
      }
    }
    std::mt19937_64 random(seed);
    for (std::uint32_t count = 0; count <= seed % 6; ++count) {
      std::uint64_t& word = *words[random() % words.size()];
      const std::array<std::uint64_t, 5> values{0, random(), word ^ 1ULL << random() % 64, word + 16,
                                                *words[random() % words.size()]};
      word = values[random() % values.size()];
    }

    const Snapshot snapshot = process.capture(seed % 8 == 0 ? 0 : UINT64_MAX);
    std::uint64_t mapped = 0;
    for (const AreaSize& area : snapshot.native.areas) mapped += area.bytes;
    REQUIRE(mapped == 4 * MallocProcess::kSize);
    const MallocTotals& totals = snapshot.native.malloc;
    REQUIRE(totals.usedBytes + totals.freeBytes <= mapped);
    REQUIRE(totals.libraryBytes + totals.lostBytes <= totals.usedBytes);
    REQUIRE(totals.libraryBytes <= totals.usedBytes);
    partial += totals.isPartial ? 1 : 0;
  }
  CHECK(partial > 100);
}

}  // namespace
}  // namespace gcdump
