#include "dumpfmt/clr/runtime_layout.hpp"

#include <algorithm>

#include "dumpfmt/clr/built_in_layouts.hpp"
#include "dumpfmt/clr/layout_check.hpp"
#include "dumpfmt/clr/method_table.hpp"
#include "dumpfmt/clr/versions.hpp"

namespace gcdump {
namespace {

/// The runtime's data ends within the first distance of its base, and within the second of any variable.
constexpr std::uint64_t kMaxRuntimeSize = 32 << 20, kMaxRuntimeData = 1 << 20;
/// Damage can repeat a word any number of times.
constexpr std::size_t kMaxPlaces = 16;

/// The first aligned places in `[start, end)` that hold this word.
std::vector<Address> placesOf(const Memory& memory, Address start, Address end, std::uint64_t word) {
  std::vector<Address> places;
  for (const MemoryRange& range : memory.within(start, end)) {
    for (Cursor cursor(range.bytes, "the runtime's data"); cursor.remaining() >= sizeof word;) {
      if (cursor.read<std::uint64_t>() != word) continue;
      places.push_back(range.start + cursor.offset() - sizeof word);
      if (places.size() == kMaxPlaces) return places;
    }
  }
  return places;
}

/// The runtime fills a table with the addresses of its variables, for debuggers, and every dump with a heap
/// has it. Entries come and go between versions and platforms, so we count from the two that can be
/// recognised.
struct VariableTable {
  Address collectorEntry{};
  Address freeTypeEntry{};

  static std::optional<VariableTable> find(const Memory& memory, Address base, Address collector) {
    constexpr std::uint64_t kNearest = 30;
    constexpr std::uint64_t kFarthest = 45;
    const Address end = collector + kMaxRuntimeData;
    const Address data = collector - std::min(collector - base, kMaxRuntimeData);
    for (const Address variable : placesOf(memory, data, end, raw(collector))) {
      for (const Address entry : placesOf(memory, base, end, raw(variable))) {
        for (std::uint64_t distance = kNearest; distance <= kFarthest; ++distance) {
          const Address other = entry + distance * kPointerSize;
          if (isFreeMethodTable(memory, memory.pointer(memory.pointer(other))))
            return VariableTable{entry, other};
        }
      }
    }
    return std::nullopt;
  }

  void supplyTo(ContractDescriptor& descriptor, const Memory& memory, int major) const {
    const auto supply = [&](const char* name, Address anchor, std::int64_t distance) {
      descriptor.supply(name, memory.read<std::uint64_t>(anchor + distance * kPointerSize));
    };
    supply("ExecutionManagerCodeRangeMapAddress", collectorEntry, major < 10 ? -20 : -19);
    supply("ThreadStore", collectorEntry, -4);
    supply("FinalizerThread", collectorEntry, -3);
    supply("AppDomain", collectorEntry, 1);
    supply("GlobalAllocContext", freeTypeEntry, major < 9 ? -18 : -17);
    supply("ThinlockThreadIdDispenser", freeTypeEntry, major < 9 ? -16 : -15);
    supply("ObjectMethodTable", freeTypeEntry, -14);
    supply("StringMethodTable", freeTypeEntry, -11);
    supply("FreeObjectMethodTable", freeTypeEntry, 0);
  }
};

/// The collector has descriptors too, and that of .NET 9 says too little.
std::optional<ContractDescriptor> findOwnDescriptor(const Memory& memory, Address base, Address end) {
  const auto magic = Cursor(asBytes(kDescriptorMagic), "a constant").read<std::uint64_t>();
  for (const Address place : placesOf(memory, base, end, magic)) {
    try {
      ContractDescriptor descriptor(memory, place);
      if (!descriptor.findGlobal("ThinlockThreadIdDispenser")) continue;
      checkVariables(memory, descriptor);
      return descriptor;
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch): a dump may hold a part of it.
    }
  }
  return std::nullopt;
}

}  // namespace

Address findCollector(const Memory& memory, Address base) {
  for (const MemoryRange& range : memory.within(base, base + kMaxRuntimeSize)) {
    if (const Address found = CollectorVariables::find(memory, range); found != Address{}) return found;
  }
  throw Error("the collector's variables are not where they should be");
}

ContractDescriptor findRuntimeLayout(const Memory& memory, const RuntimeInMemory& runtime) {
  constexpr std::uint64_t kLeastStubPage = 16 << 10;
  const auto builtIn = [&](int major) {
    const auto table = VariableTable::find(memory, runtime.base, runtime.collector);
    if (!table) throw Error("its variables are not where they should be");
    ContractDescriptor layout = builtInLayout(major, runtime.target);
    table->supplyTo(layout, memory, major);
    layout.supply("StubCodePageSize", std::max(runtime.pageSize, kLeastStubPage));
    return layout;
  };

  if (auto own = findOwnDescriptor(memory, runtime.base, runtime.collector + kMaxRuntimeData)) {
    // The first of them leaves out what only a dump needs.
    if (!own->findOffset("Thread", "CachedStackBase")) own->supply(builtIn(kFirstSelfDescribingMajor));
    return std::move(*own);
  }
  std::string misfit = "it is newer than this gcdump, and the dump leaves out its description of itself";
  for (int major = kOldestReadableMajor; major <= kNewestBuiltInMajor; ++major) {
    if (runtime.major != 0 && runtime.major != major) continue;
    try {
      ContractDescriptor layout = builtIn(major);
      checkOffsets(memory, layout, memory.read<CollectorVariables>(runtime.collector));
      return layout;
    } catch (const Error& error) {
      misfit = error.what();
    }
  }
  throw Error(misfit);
}

}  // namespace gcdump
