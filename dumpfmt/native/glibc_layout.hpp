// How glibc's malloc lays out its memory on x64, from version 2.27 on.
#pragma once

#include <optional>

#include "dumpfmt/native/process_memory.hpp"

namespace gcdump::native::glibc {

// A chunk starts with the size of the one before, if that is free, and then its own size with three flags.
inline constexpr std::uint64_t kChunkHeader = 16;
inline constexpr std::uint64_t kChunkAlignment = 16;
inline constexpr std::uint64_t kSmallestChunk = 32;
inline constexpr std::uint64_t kPreviousIsUsed = 1, kIsMapped = 2, kIsOfOtherArena = 4;
inline constexpr std::uint64_t kFlags = kPreviousIsUsed | kIsMapped | kIsOfOtherArena;

// Offsets in an arena.
inline constexpr std::uint64_t kFastBins = 16, kFastBinCount = 10;
inline constexpr std::uint64_t kTop = 96;
/// No size belongs in the last bin, so it always links to itself.
inline constexpr std::uint64_t kLastBin = 2128;
inline constexpr std::uint64_t kNextArena = 2160;
inline constexpr std::uint64_t kSystemBytes = 2184;
inline constexpr std::uint64_t kArenaSize = 2200;

/// Every arena but the main one has heaps of this size and alignment, and lies in the first of them.
inline constexpr std::uint64_t kHeapAlignment = 64 << 20;
struct HeapHeader {
  Address arena;
  Address previous;
  std::uint64_t size;
  std::uint64_t accessibleSize;
};
/// The header has grown in version 2.35.
inline constexpr std::uint64_t kOldHeapHeaderSize = 32, kHeapHeaderSize = 48;

inline std::uint64_t sizeAt(const ProcessMemory& memory, Address chunk) {
  return memory.word(chunk + kWord) & ~kFlags;
}

/// 0 unless a chunk with a mapping of its own starts at `page`.
inline std::uint64_t mappedChunkSize(const ProcessMemory& memory, Address page) {
  const std::uint64_t word = memory.word(page + kWord);
  return word % kPage == kIsMapped && memory.word(page) == 0 ? word - kIsMapped : 0;
}

/// The link at `place` in a fast bin or a thread's cache. Since version 2.32 it is mixed with its address.
/// `isSound(Address)` tells the two forms apart. Null at the end of the list, and nothing if it is damaged.
template <class IsSound>
std::optional<Address> followLink(const ProcessMemory& memory, Address place, const IsSound& isSound) {
  constexpr int kMixShift = 12;
  const std::uint64_t stored = memory.word(place);
  for (const Address link : {Address{stored ^ (raw(place) >> kMixShift)}, Address{stored}}) {
    if (link == Address{} || isSound(link)) return link;
  }
  return std::nullopt;
}

}  // namespace gcdump::native::glibc
