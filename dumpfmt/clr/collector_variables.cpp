#include "dumpfmt/clr/collector_variables.hpp"

#include <algorithm>

#include "dumpfmt/base/cursor.hpp"

namespace gcdump {
namespace {

bool addPointers(const Memory& memory, Address start, Address end, std::vector<Address>& into) {
  const Bytes bytes = memory.view(start, end - start);
  for (Cursor cursor(bytes, "the finalization queue"); cursor.remaining() >= sizeof(Address);)
    into.push_back(cursor.read<Address>());
  return start != Address{} && bytes.size() == end - start;
}

}  // namespace

bool FinalizationQueue::addRegistered(const Memory& memory, std::vector<Address>& objects) const {
  return std::ranges::is_sorted(ends) && addPointers(memory, ends.front(), ends[kGenerations - 1], objects);
}

bool FinalizationQueue::addReady(const Memory& memory, std::vector<Address>& objects) const {
  return addPointers(memory, ends[kGenerations - 1], ends.back(), objects);
}

Address CollectorVariables::find(const Memory& memory, const MemoryRange& data) {
  constexpr std::uint64_t kMaxGenerationSize = 4096;
  constexpr std::uint64_t kOldest = 2;
  constexpr std::uint8_t kKnownVersion = 2;
  for (Cursor cursor(data.bytes, "the runtime's data"); cursor.remaining() >= sizeof(std::uint64_t);) {
    const Address record = data.start + cursor.offset() - offsetof(CollectorVariables, generationCount);
    if (cursor.read<std::uint64_t>() != FinalizationQueue::kGenerations) continue;
    const auto variables = memory.read<CollectorVariables>(record);
    if (variables.majorVersion != kKnownVersion || variables.handleTableMap == Address{}) continue;
    if (variables.generationSize == 0 || variables.generationSize > kMaxGenerationSize) continue;
    if (memory.read<std::uint32_t>(variables.oldestGeneration) == kOldest) return record;
  }
  return {};
}

CollectorVariables::Bookkeeping CollectorVariables::readBookkeeping(const Memory& memory) const {
  constexpr std::uint64_t kBounds = 24;
  constexpr int kBitsPerCardByte = 11;
  const Address header = memory.pointer(bookkeeping);
  const auto [lowest, highest] = memory.read<std::array<Address, 2>>(header + kBounds);
  return {lowest, highest, header + bookkeepingHeaderSize - (raw(lowest) >> kBitsPerCardByte)};
}

Address CollectorVariables::addressIn(const Memory& memory, std::uint32_t heap, HeapMember member) const {
  if (isServer(memory)) {
    const auto offset = memory.read<std::int32_t>(offsetsInServerHeap + raw(member) * sizeof(std::int32_t));
    return offset < 0 ? Address{} : memory.pointer(memory.pointer(heaps) + heap * sizeof(Address)) + offset;
  }
  switch (member) {
    case HeapMember::EphemeralEnd:
      return ephemeralEnd;
    case HeapMember::EphemeralSegment:
      return ephemeralSegment;
    case HeapMember::FinalizationQueue:
      return finalizationQueue;
    case HeapMember::LastFailure:
      return lastFailure;
    case HeapMember::MarkArray:
      return markArray;
    case HeapMember::Generations:
      return generations;
    case HeapMember::FreeRegions:
      return freeRegions;
  }
  return {};
}

std::uint32_t CollectorVariables::countHeaps(const Memory& memory) const {
  return isServer(memory) ? memory.read<std::uint32_t>(heapCount) : 1;
}

bool CollectorVariables::hasDatas(const Memory& memory) const {
  return isServer(memory) && minorVersion >= 4 && memory.read<std::int32_t>(adaptationMode) == 1;
}

bool CollectorVariables::collectsInBackground(const Memory& memory) const {
  // Only background collections need a mark array.
  return memory.pointer(addressIn(memory, 0, HeapMember::MarkArray)) != Address{};
}

FinalizationQueue CollectorVariables::finalizationQueueOf(const Memory& memory, std::uint32_t heap) const {
  return memory.read<FinalizationQueue>(
      memory.pointer(addressIn(memory, heap, HeapMember::FinalizationQueue)));
}

std::uint64_t CollectorVariables::findHardLimit(const Memory& memory, std::uint64_t reservedBytes) const {
  // No list has the limit. But the collector asks for five times as much, rounded up to a page, of which
  // alignment takes a little. Both numbers are among its variables, and no other pair fits.
  constexpr std::uint64_t kFactor = 5;
  constexpr std::uint64_t kPage = 4096;
  constexpr std::uint64_t kMostAlignment = 64 << 20;
  constexpr std::uint64_t kReach = 512 << 10;
  std::vector<std::uint64_t> words(2 * kReach / sizeof(std::uint64_t));
  memory.copy(handleTableMap - kReach, std::as_writable_bytes(std::span(words)));
  std::ranges::sort(words);
  for (auto asked = std::ranges::lower_bound(words, std::max(reservedBytes, kPage));
       asked != words.end() && *asked - reservedBytes < kMostAlignment; ++asked) {
    const auto limit = std::ranges::upper_bound(words, (*asked - kPage) / kFactor);
    if (*asked % kPage == 0 && *limit <= *asked / kFactor) return *limit;
  }
  return 0;
}

}  // namespace gcdump
