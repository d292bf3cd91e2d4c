#include "dumpfmt/capture/field_facts.hpp"

#include <algorithm>
#include <numeric>

namespace gcdump {
namespace {

using Reading = FactProbe::Reading;

struct FactSource {
  FieldFact fact;
  std::string_view type;  ///< Without type arguments. Derived types have the fact too.
  std::string_view field;
  Reading reading = Reading::Number;
  std::string_view otherField{};
};

constexpr std::string_view kCacheEntry = "Microsoft.Extensions.Caching.Memory.CacheEntry";

// clang-format off
constexpr auto kFactSources = std::to_array<FactSource>({
    {FieldFact::Count, "System.Collections.Generic.List", "_size"},
    {FieldFact::Count, "System.Collections.Generic.Dictionary", "_count", Reading::Difference, "_freeCount"},
    {FieldFact::Count, "System.Collections.Generic.HashSet", "_count", Reading::Difference, "_freeCount"},
    {FieldFact::Count, "System.Collections.Generic.Queue", "_size"},
    {FieldFact::Count, "System.Collections.Generic.Stack", "_size"},
    {FieldFact::Count, "System.Collections.Generic.LinkedList", "count"},
    {FieldFact::Count, "System.Collections.Generic.SortedSet", "count"},
    {FieldFact::Count, "System.Collections.Generic.SortedList", "_size"},
    {FieldFact::Count, "System.Collections.Generic.OrderedDictionary", "_count"},
    {FieldFact::Count, "System.Collections.Generic.PriorityQueue", "_size"},
    {FieldFact::Count, "System.Collections.Concurrent.ConcurrentDictionary", "_tables", Reading::SumOfLockCounts},
    {FieldFact::Count, "System.Collections.ArrayList", "_size"},
    {FieldFact::Count, "System.Collections.Hashtable", "_count"},
    {FieldFact::Count, "System.Text.StringBuilder", "m_ChunkLength"},
    {FieldFact::Count, "System.IO.MemoryStream", "_length"},
    {FieldFact::Count, "System.Buffers.ArrayBufferWriter", "_index"},
    {FieldFact::Count, "System.Collections.Generic.Deque", "_size"},
    {FieldFact::Count, "System.MulticastDelegate", "_invocationCount", Reading::NumberIfNoPointer},
    {FieldFact::Count, "System.Delegate", "_extraData", Reading::NumberIfNoPointer},  // Since .NET 11.
    {FieldFact::Expiry, kCacheEntry, "_absoluteExpirationRelativeToNow", Reading::Seconds},
    {FieldFact::Expiry, kCacheEntry, "_slidingExpiration", Reading::Seconds},
    {FieldFact::Expiry, kCacheEntry, "_absoluteExpirationTicks", Reading::SecondsBetween, "<LastAccessed>k__BackingField"},
    {FieldFact::Expiry, "System.Threading.CancellationTokenSource.CallbackNode", "Id", Reading::ZeroIfClear},
    {FieldFact::Limit, "Microsoft.Extensions.Caching.Memory.MemoryCacheOptions", "_sizeLimit", Reading::NumberIfNoPointer},
    {FieldFact::Limit, "System.Threading.Channels.BoundedChannel", "_bufferedCapacity"},
    {FieldFact::Limit, "System.Collections.Concurrent.BlockingCollection", "_boundedCapacity"},
    {FieldFact::TaskState, "System.Threading.Tasks.Task", "m_stateFlags"},
    {FieldFact::Disposed, "System.IO.MemoryStream", "_isOpen", Reading::ByteClear},
    {FieldFact::Disposed, "System.Runtime.InteropServices.SafeHandle", "_state", Reading::LowBitSet},
    {FieldFact::Disposed, "System.Runtime.Loader.AssemblyLoadContext", "_state", Reading::NumberSet},
    {FieldFact::Disposed, "System.Threading.TimerQueueTimer", "_canceled", Reading::ByteSet},
});
// clang-format on

/// In any class, a bool or an int with one of these plain names is its own word that it was disposed.
constexpr auto kDisposedFlags = std::to_array<std::string_view>(
    {"disposed", "isdisposed", "disposedvalue", "wasdisposed", "hasbeendisposed", "alreadydisposed"});

/// In a class that is named as a store, an int of one of these names that never changes is its limit. In any
/// other class it might be a user's data.
constexpr auto kStoreWords = std::to_array<std::string_view>(
    {"Cache", "Lru", "LRU", "Buffer", "Pool", "Queue", "Ring", "Recent", "History", "Bounded"});
constexpr auto kLimitNames = std::to_array<std::string_view>(
    {"capacity", "maxcapacity", "limit", "sizelimit", "maxsize", "maxcount", "maxitems", "maxentries"});

constexpr std::uint32_t kTableReferences = 4, kMaxLocks = 1 << 16;

bool liesInside(const LoadedType& type, std::uint64_t offset, std::uint32_t size) {
  return offset + size + kPointerSize + kObjectHeaderSize <= type.head.baseSize;
}

std::uint32_t sizeRead(Reading reading) {
  if (reading >= Reading::NumberIfNoPointer && reading <= Reading::ZeroIfClear) return kPointerSize;
  return reading == Reading::ByteSet || reading == Reading::ByteClear ? 1 : sizeof(std::uint32_t);
}

void addNamedFacts(TypeSystem& types, const LoadedType& owner, std::vector<FactProbe>& probes) {
  using metadata::ElementType;
  const std::string_view name = std::string_view(owner.name->text).substr(0, owner.name->text.find('<'));
  const bool isStore = std::ranges::any_of(kStoreWords, [&](std::string_view word) {
    return name.find(word, name.rfind('.') + 1) != std::string_view::npos;
  });
  for (const LoadedField& field : types.fieldsOf(owner)) {
    const bool isBool = field.is(ElementType::Boolean);
    if (field.storage != RuntimeField::Storage::Instance || (!isBool && !field.is(ElementType::I4))) continue;
    if (std::ranges::find(kDisposedFlags, metadata::plainFieldName(field.name)) != kDisposedFlags.end()) {
      probes.push_back({FieldFact::Disposed, isBool ? Reading::ByteSet : Reading::NumberSet, field.offset});
    }
    const bool isFixed = field.isReadOnly || field.name.ends_with(">P");
    if (isStore && isFixed && !isBool &&
        std::ranges::count(kLimitNames, metadata::plainFieldName(field.name)) != 0)
      probes.push_back({FieldFact::Limit, Reading::Number, field.offset});
  }
}

std::optional<FactProbe> probeFor(TypeSystem& types, const LoadedType& owner, const FactSource& source) {
  const LoadedField* field = types.findField(owner, source.field);
  if (field == nullptr) return std::nullopt;
  std::optional<std::uint32_t> other = 0;
  if (!source.otherField.empty()) other = offsetOfField(types, owner, source.otherField, 4);
  if (!other) return std::nullopt;
  return FactProbe{source.fact, source.reading, field->offset, *other};
}

std::optional<std::uint32_t> secondsIn(std::int64_t ticks) {
  constexpr std::int64_t kTicksPerSecond = 10'000'000;
  if (ticks <= 0) return std::nullopt;
  return std::min<std::int64_t>((ticks - 1) / kTicksPerSecond + 1, UINT32_MAX);
}

/// Of the first few references in a ConcurrentDictionary's tables, only the counts are an array of integers.
std::optional<std::uint32_t> sumOfLockCounts(const Memory& memory, Address tables) {
  for (const Address array : memory.array<Address>(tables + kPointerSize, kTableReferences)) {
    const auto head = memory.read<MethodTableHead>(ObjectBytes::unmarked(memory.pointer(array)));
    if (!head.isArray() || head.componentSize() != sizeof(std::uint32_t)) continue;
    const auto length = std::min(memory.read<std::uint32_t>(array + kPointerSize), kMaxLocks);
    const auto counts = memory.array<std::uint32_t>(array + kPointerSize + kPointerSize, length);
    return std::reduce(counts.begin(), counts.end());
  }
  return std::nullopt;
}

}  // namespace

std::optional<std::uint32_t> FactProbe::read(ObjectBytes object, const Memory& memory) const {
  const auto flag = [](bool isSet) { return isSet ? std::optional<std::uint32_t>(1) : std::nullopt; };
  switch (reading) {
    case Reading::Number:
      return object.field<std::uint32_t>(offset);
    case Reading::NumberIfNoPointer: {
      const auto number = object.field<std::int64_t>(offset);
      return number > 0 && number <= INT32_MAX ? std::optional<std::uint32_t>(number) : std::nullopt;
    }
    case Reading::Difference:
      return object.field<std::uint32_t>(offset) - object.field<std::uint32_t>(otherOffset);
    case Reading::SumOfLockCounts:
      return sumOfLockCounts(memory, object.field<Address>(offset));
    case Reading::Seconds:
      return secondsIn(object.field<std::int64_t>(offset));
    case Reading::SecondsBetween: {
      constexpr std::int64_t kTicksOfDate = (std::int64_t{1} << 62) - 1;
      const auto end = object.field<std::int64_t>(offset);
      return end > 0 ? secondsIn(end - (object.field<std::int64_t>(otherOffset) & kTicksOfDate))
                     : std::nullopt;
    }
    case Reading::ZeroIfClear:
      return object.field<std::uint64_t>(offset) == 0 ? std::optional<std::uint32_t>(0) : std::nullopt;
    case Reading::ByteSet:
    case Reading::ByteClear:
      return flag((object.field<std::uint8_t>(offset) != 0) == (reading == Reading::ByteSet));
    case Reading::NumberSet:
      return flag(object.field<std::uint32_t>(offset) != 0);
    case Reading::LowBitSet:
      return flag((object.field<std::uint32_t>(offset) & 1) != 0);
  }
  return std::nullopt;
}

std::vector<FactProbe> factProbesOf(TypeSystem& types, const LoadedType& type) {
  std::vector<FactProbe> probes;
  for (const LoadedType* owner : types.chainOf(type)) {
    addNamedFacts(types, *owner, probes);
    for (const FactSource& source : kFactSources) {
      const auto probe = owner->isNamed(source.type) ? probeFor(types, *owner, source) : std::nullopt;
      if (probe) probes.push_back(*probe);
    }
  }
  std::erase_if(probes, [&](const FactProbe& probe) {
    return !liesInside(type, std::max(probe.offset, probe.otherOffset), sizeRead(probe.reading));
  });
  return probes;
}

std::optional<std::uint32_t> offsetOfField(TypeSystem& types, const LoadedType& type, std::string_view name,
                                           std::uint32_t size) {
  const LoadedField* field = types.findField(type, name);
  return field != nullptr && liesInside(type, field->offset, size) ? std::optional(field->offset)
                                                                   : std::nullopt;
}

}  // namespace gcdump
