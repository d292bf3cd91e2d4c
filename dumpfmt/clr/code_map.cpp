#include "dumpfmt/clr/code_map.hpp"

#include <array>

#include "dumpfmt/clr/method_table.hpp"

namespace gcdump {
namespace {

/// The map of sections has five levels of 256 entries over chunks of 128 KiB.
constexpr int kChunkBits = 17, kLevelBits = 8, kLevels = 5;
constexpr std::uint64_t kCollectibleTag = 1;
constexpr int kMaxFragments = 4096;
constexpr std::uint32_t kIsCodeHeap = 2, kIsStubList = 4;

/// A word of a code heap's map has a nibble for each of eight buckets, the first at the top. A nibble is 0,
/// or one more than the offset of a method's start in fours. From .NET 10 on, a last nibble above 8 makes the
/// whole word the offset of the method that covers it. Before, the search goes back to the method's start.
constexpr std::uint64_t kBucketSize = 32, kBucketsPerWord = 8, kCodeAlignment = 4;
constexpr std::uint64_t kMostBucketsOfAMethod = (256 << 10) / kBucketSize;

struct HashBucket {
  std::array<Address, 4> keys;
  std::array<std::uint64_t, 4> halvedValues;
};

}  // namespace

Address CodeMap::sectionAt(Address code) const {
  const auto follow = [&](Address link) {
    return Address{memory_.read<std::uint64_t>(link) & ~kCollectibleTag};
  };
  Address node = topLevel_;
  for (int level = kLevels - 1; level >= 0; --level) {
    node = follow(node + (raw(code) >> (kChunkBits + level * kLevelBits) & 0xff) * kPointerSize);
  }
  for (int count = 0; node != Address{} && count < kMaxFragments;
       ++count, node = follow(node + fragmentNext_)) {
    if (code >= memory_.pointer(node + fragmentStart_) && code < memory_.pointer(node + fragmentEnd_)) {
      return memory_.pointer(node + fragmentSection_);
    }
  }
  return {};
}

bool CodeMap::isStub(Address code) const {
  return (memory_.read<std::uint32_t>(sectionAt(code) + sectionFlags_) & kIsStubList) != 0;
}

std::optional<CompiledMethod> CodeMap::find(Address code) {
  const Address section = sectionAt(code);
  if (const Address module = memory_.pointer(section + sectionModule_); module != Address{}) {
    const Address info = memory_.pointer(memory_.pointer(module + moduleReadyToRun_) + infoComposite_);
    return findReadyToRun(info, memory_.pointer(section + sectionStart_), code);
  }
  if ((memory_.read<std::uint32_t>(section + sectionFlags_) & kIsCodeHeap) == 0) return std::nullopt;
  return findJitted(section, code);
}

std::uint32_t CodeMap::lengthOf(Address function, Address base) const {
  const auto [start, second] = memory_.read<std::array<std::uint32_t, 2>>(function);
  if (functionsHaveEnds_) return second - start;
  // Arm64 counts instructions, in the entry itself or in the unwind data that it points to.
  const bool isPacked = (second & 3) != 0;
  return (isPacked ? second >> 2 & 0x7ff : memory_.read<std::uint32_t>(base + second) & 0x3'ffff) * 4;
}

std::optional<CompiledMethod> CodeMap::findJitted(Address section, Address code) const {
  const Address start = jittedStart(memory_.pointer(section + sectionHeap_), code);
  const Address header = memory_.pointer(start - kPointerSize);
  if (raw(header) <= lastStubKind_) return std::nullopt;
  const std::uint32_t length = lengthOf(header + headerFunctions_, memory_.pointer(section + sectionStart_));
  return CompiledMethod{.methodDesc = memory_.pointer(header + headerMethod_),
                        .code = {start, length},
                        .debugInfo = {.address = memory_.pointer(header + headerDebugInfo_.value_or(0)),
                                      .format = debugInfoFormat_,
                                      .isJitted = true}};
}

Address CodeMap::jittedStart(Address heap, Address code) const {
  const Address base = memory_.pointer(heap + heapMapBase_);
  const Address map = memory_.pointer(heap + heapMap_);
  const std::uint64_t offset = code - base;
  for (std::uint64_t back = 0, bucket = offset / kBucketSize; back < kMostBucketsOfAMethod;
       ++back, --bucket) {
    const auto word = memory_.read<std::uint32_t>(map + bucket / kBucketsPerWord * sizeof(std::uint32_t));
    if ((word & 0xf) > 8) return base + (word & ~0xfU) + ((word & 0xf) - 9) * kCodeAlignment;
    const std::uint64_t nibble = word >> (28 - bucket % kBucketsPerWord * 4) & 0xf;
    const std::uint64_t start = bucket * kBucketSize + (nibble - 1) * kCodeAlignment;
    if (nibble != 0 && start <= offset) return base + start;
    if (bucket == 0) break;
  }
  return {};
}

std::optional<CompiledMethod> CodeMap::findReadyToRun(Address info, Address image, Address code) {
  // Funclets follow their method, and code that has run has been prepared.
  const EntryPoints& entryPoints = entryPointsOf(info);
  const auto after = entryPoints.upper_bound(code);
  if (after == entryPoints.begin()) return std::nullopt;
  const auto [start, methodDesc] = *std::prev(after);
  const auto index = functionAt(info, image, start);
  // A core may leave out the table of functions, without which only an entry point is certain.
  if (!index) return code == start ? std::optional(CompiledMethod{methodDesc}) : std::nullopt;
  const auto [thunks, thunksSize] =
      memory_.read<std::array<std::uint32_t, 2>>(memory_.pointer(info + infoThunks_));
  if (code - (image + thunks) < thunksSize || !functionAt(info, image, code)) return std::nullopt;
  const Address function = memory_.pointer(info + infoFunctions_) + *index * functionSize_;
  const Address debugInfo =
      findReadyToRunDebugInfo(memory_, image, memory_.pointer(info + infoHeader_), *index);
  return CompiledMethod{.methodDesc = methodDesc,
                        .code = {start, lengthOf(function, image)},
                        .debugInfo = {.address = debugInfo, .format = debugInfoFormat_}};
}

std::optional<std::uint32_t> CodeMap::functionAt(Address info, Address image, Address code) const {
  const Address functions = memory_.pointer(info + infoFunctions_);
  std::uint32_t low = 0;
  for (auto high = memory_.read<std::uint32_t>(info + infoFunctionCount_); low < high;) {
    const std::uint32_t middle = low + (high - low) / 2;
    const Address function = functions + middle * functionSize_;
    const Address start = image + memory_.read<std::uint32_t>(function);
    if (code < start) {
      high = middle;
    } else if (code >= start + lengthOf(function, image)) {
      low = middle + 1;
    } else {
      return middle;
    }
  }
  return std::nullopt;
}

const CodeMap::EntryPoints& CodeMap::entryPointsOf(Address info) {
  const auto [entry, isNew] = entryPoints_.try_emplace(info);
  if (!isNew) return entry->second;
  // The first bucket holds only the number of the others.
  const Address buckets = memory_.pointer(info + infoBuckets_);
  const auto count = memory_.read<std::uint32_t>(buckets);
  for (const HashBucket& bucket : memory_.array<HashBucket>(buckets + sizeof(HashBucket), count)) {
    for (std::size_t slot = 0; slot < bucket.keys.size(); ++slot) {
      const bool isUsed = raw(bucket.keys[slot]) > 1;
      if (isUsed) entry->second[bucket.keys[slot]] = Address{bucket.halvedValues[slot] << 1};
    }
  }
  return entry->second;
}

}  // namespace gcdump
