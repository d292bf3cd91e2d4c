#include <cstdlib>
#include <stdexcept>

#include "dumpfmt/clr/contract_descriptor.hpp"
#include "dumpfmt/clr/contract_runtime.hpp"
#include "dumpfmt/format/consistency.hpp"
#include "dumpfmt/sources/core/library_image.hpp"
#include "dumpfmt/sources/core/read_core.hpp"
#include "dumpfmt/sources/core/runtime_build.hpp"
#include "dumpfmt/sources/image/elf.hpp"
#include "dumpfmt/sources/image/elf_core.hpp"
#include "tests/fuzz/targets/targets.hpp"

namespace gcdump {
namespace {

constexpr std::size_t kFuzzedHeapSize = 2048;

void requireConsistent(const Snapshot& snapshot) {
  if (const auto problem = findInconsistency(snapshot)) throw std::logic_error(*problem);
}

/// The parts of a process that an input replaces, in order.
std::vector<std::span<std::byte>> partsOf(FakeProcess& process) {
  std::vector<std::span<std::byte>> parts = {process.typeData, process.heap};
  const auto add = [&](Address& address) { parts.push_back(std::as_writable_bytes(std::span(&address, 1))); };
  HeapLayout& layout = process.layout;
  for (Region& region : layout.regions) add(region.start), add(region.end);
  for (AllocationContext& context : layout.allocationContexts) add(context.pointer), add(context.limit);
  for (HandleRoot& handle : layout.handles) add(handle.object), add(handle.dependent);
  add(layout.stackRoots.front().object);
  add(layout.registeredForFinalization.front());
  add(layout.freeMethodTable);
  add(layout.cardTable);
  return parts;
}

/// A sound core of .NET 10 or later, from a runtime that is still where the core says.
struct SoundProcess {
  explicit SoundProcess(const char* path) : file(MappedFile::open(path)) {
    ranges.insert(ranges.end(), image.ranges().begin(), image.ranges().end());
    const Snapshot snapshot = readCore(file, {}, Values::Omit);
    const Memory memory(ranges);
    const ContractDescriptor contract(memory, descriptor);
    layout = {.regions = snapshot.gc.regions,
              .freeMethodTable = memory.pointer(Address{contract.global("FreeObjectMethodTable")})};
    for (const char* name : {"AppDomain", "FinalizerThread", "ThinlockThreadIdDispenser"}) {
      anchors.push_back(memory.pointer(Address{contract.global(name)}));
    }
    const auto runtime = openContractRuntime(memory, contract);
    for (const RuntimeModule& module : runtime->modules())
      anchors.insert(anchors.end(), {module.address, module.image});
    for (const Type& type : snapshot.types) anchors.push_back(type.methodTable);
    for (const Method& method : snapshot.methods) {
      if (method.nativeAddress != Address{}) code.push_back(method.nativeAddress);
    }
    anchors.insert(anchors.end(), code.begin(), code.end());
  }

  std::shared_ptr<const MappedFile> file;
  ProcessImage core = readElfCore(file->bytes());
  FileMapping mapping = identifyRuntime(core).image;
  std::shared_ptr<const MappedFile> library = MappedFile::open(mapping.path);
  LibraryImage image{library->bytes(), mapping.start};
  Address descriptor = mapping.start + findExport(library->bytes(), kContractDescriptorSymbol);
  std::vector<MemoryRange> ranges = core.memory.ranges();
  HeapLayout layout;
  std::vector<Address> anchors;
  std::vector<Address> code;
};

/// Changes a word that lies a few pointers away from an anchor.
struct Damage {
  std::uint16_t anchor;
  std::array<std::int8_t, 4> path;
  std::uint8_t hops;
  std::uint8_t kind;
  std::uint64_t value;
};

}  // namespace

void populate(FakeProcess& process) {
  using metadata::ElementType;
  const Address order = process.defineClass(
      "Shop", "Order",
      {{"_next"}, {"_disposed", ElementType::Boolean}, {"_lines"}, {.name = "Last", .isStatic = true}});
  const Address lines =
      process.defineArray(process.defineStruct("Line", {{"count", ElementType::I8}, {"item"}}));
  Address last{};
  for (std::uint32_t index = 0; index < 8; ++index) {
    if (index == 3) process.allocate(process.layout.freeMethodTable, 16);
    if (index == 5) process.startRegion(Generation::Gen0, 64);
    if (index == 6) process.leaveHole(32);
    const Address array = process.allocate(lines, 2);
    process.set(array, 2, process.allocateString(u"item"));
    const Address next = process.allocate(order);
    process.set(next, 0, std::exchange(last, next));
    process.set(next, 1, Address{index % 2});
    process.set(next, 2, array);
  }
  process.write(process.staticBase(order), last);
  const Address value = process.allocate(process.objectType);
  process.layout.handles = {{RootKind::DependentHandle, Address{8}, last, value},
                            {RootKind::PinnedHandle, Address{16}, value}};
  process.layout.stackRoots = {{.object = last + 8, .thread = FakeProcess::kThread, .isInterior = true}};
  process.layout.registeredForFinalization = {last};
  process.layout.cardTable = FakeProcess::kHeap + 32 - (raw(FakeProcess::kHeap) >> 11);
}

void fuzzHeap(Bytes input) {
  FakeProcess process(kFuzzedHeapSize);
  populate(process);
  Cursor cursor(input, "input");
  for (const std::span<std::byte> part : partsOf(process))
    std::ranges::copy(cursor.take(part.size()), part.begin());
  requireConsistent(process.capture({.keepValues = true}));
}

std::vector<std::string> heapSeeds() {
  FakeProcess process(kFuzzedHeapSize);
  populate(process);
  std::string seed;
  for (const Bytes part : partsOf(process)) seed += asText(part);
  return {seed};
}

void fuzzRuntime(Bytes input) {
  const char* path = std::getenv("GCDUMP_FUZZ_CORE");
  if (path == nullptr)
    throw std::invalid_argument("set GCDUMP_FUZZ_CORE to a small core of .NET 10 or later");
  static const SoundProcess kSound(path);
  const Memory& sound = kSound.core.memory;
  std::vector<Damage> damages(input.size() / sizeof(Damage));
  std::vector<MemoryRange> ranges;
  Cursor cursor(input, "input");
  for (Damage& damage : damages) {
    damage = cursor.read<Damage>();
    Address base = kSound.anchors[damage.anchor % kSound.anchors.size()];
    const auto wordAt = [&](std::size_t hop) {
      return base + std::int64_t{damage.path[hop]} / (1 + damage.kind / 32) * 8;
    };
    for (std::size_t hop = 1; hop <= damage.hops % damage.path.size(); ++hop)
      base = sound.pointer(wordAt(hop));
    const Address place = wordAt(0);
    const std::array values = {damage.value, raw(base),
                               raw(kSound.anchors[damage.value % kSound.anchors.size()]),
                               sound.read<std::uint64_t>(place) ^ std::uint64_t{1} << damage.value % 64};
    damage.value = values[damage.kind % values.size()];
    ranges.push_back({place, std::as_bytes(std::span(&damage.value, 1))});
  }
  ranges.insert(ranges.end(), kSound.ranges.begin(), kSound.ranges.end());

  const Memory memory(ranges);
  const auto runtime = openContractRuntime(memory, {memory, kSound.descriptor});
  Snapshot snapshot;
  Capture capture(memory, *runtime, snapshot);
  capture.walk(kSound.layout);
  for (const Address code : kSound.code) {
    capture.frameAt(code + 16);
    runtime->ilOffsetAt(code + 16);
  }
  requireConsistent(snapshot);
}

}  // namespace gcdump
