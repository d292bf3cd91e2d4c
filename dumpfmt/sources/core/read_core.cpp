#include "dumpfmt/sources/core/read_core.hpp"

#include <fmt/core.h>

#include <bit>

#include "dumpfmt/capture/capture.hpp"
#include "dumpfmt/capture/collector_state.hpp"
#include "dumpfmt/capture/write_barrier.hpp"
#include "dumpfmt/clr/contract_runtime.hpp"
#include "dumpfmt/clr/runtime_layout.hpp"
#include "dumpfmt/native/native_capture.hpp"
#include "dumpfmt/protocol/settings.hpp"
#include "dumpfmt/sources/core/assembly_files.hpp"
#include "dumpfmt/sources/core/core_mappings.hpp"
#include "dumpfmt/sources/core/crash.hpp"
#include "dumpfmt/sources/core/library_image.hpp"
#include "dumpfmt/sources/core/stack_scan.hpp"
#include "dumpfmt/sources/core/untouched_pages.hpp"
#include "dumpfmt/sources/dac/exact_stacks.hpp"

namespace gcdump {
namespace {

/// The process's address space: the core, and behind it whichever of the files that it leaves out are at
/// hand.
struct AddressSpace {
  AddressSpace(const ProcessImage& core, const LoadedRuntime& loaded, const ImportOptions& options) {
    const std::vector<std::string>& folders = options.runtimeFolders;
    std::vector<MemoryRange> ranges = core.memory.ranges();
    if (std::ranges::count(folders, kNoRuntimeFiles) == 0) {
      runtime = findRuntime(loaded.build, folders).value_or(RuntimeFiles{});
      assemblies = findAssemblies(core, loaded, runtime.assemblyFolders, folders);
      ranges.insert(ranges.end(), assemblies.ranges.begin(), assemblies.ranges.end());
    }
    if (runtime.library && !loaded.isSingleFile) {
      image.emplace(runtime.library->bytes(), loaded.image.start);
      ranges.insert(ranges.end(), image->ranges().begin(), image->ranges().end());
    }
    memory = Memory(ranges);
  }

  RuntimeFiles runtime;  ///< Empty where they are not.
  AssemblyFiles assemblies;
  std::optional<LibraryImage> image;
  Memory memory;
};

/// Arm64 systems differ in it, and every mapping starts at a page.
std::uint64_t pageSizeOf(const ProcessImage& core) {
  std::uint64_t starts = core.target.cpu == Cpu::Arm64 ? 64 << 10 : 4 << 10;
  for (const FileMapping& mapping : core.mappings) starts |= raw(mapping.start);
  return std::uint64_t{1} << std::countr_zero(starts);
}

template <class Step>
auto explainingMisfit(const ProcessImage& core, const LoadedRuntime& loaded, const Memory& memory,
                      const Step& step) try {
  return step();
} catch (const Error& error) {
  if (core.lacksModules && memory.from(loaded.image.start).empty()) {
    throw Error(
        fmt::format("it is a minidump that leaves out the files of the runtime (.NET {}) and of the "
                    "application. Copy both folders from that machine and pass each with --runtime DIR, "
                    "or take a full dump with `dotnet-dump collect`",
                    loaded.build.version));
  }
  throw Error(fmt::format(
      "gcdump cannot make out the runtime in it (.NET {}): {}. Either the dump is damaged or was taken "
      "while the runtime was starting, or this build of .NET is laid out differently from those that "
      "gcdump knows. From .NET 10 on a full dump describes its own runtime: take one with `dotnet-dump "
      "collect --type Full`. Otherwise take a .gcdump with `dotnet-gcdump collect`",
      loaded.build.version.empty() ? "of an unknown version" : loaded.build.version, error.what()));
}

/// Exact where the DAC is at hand and works, and otherwise conservative.
void readStackRoots(const DacTarget& target, std::span<const StoppedThread> threads, Runtime& runtime,
                    HeapLayout& layout, Provenance& provenance) {
  // Each DAC runs only on the platform of its runtime, and we know the registers of only one.
  const bool hasDac = !target.dacPath.empty() && target.core.target == kLinuxX64 && Target{} == kLinuxX64;
  ExactStacks exact(target);
  StackScanner scanner(target.core, runtime, layout.regions);
  int scanned = 0;
  int lost = 0;
  for (const StoppedThread& thread : threads) {
    if (hasDac && exact.addRoots(thread.identity, layout.stackRoots)) continue;
    ++(scanner.addRoots(thread, layout.stackRoots) ? scanned : lost);
  }
  if (hasDac && scanned != 0) {
    provenance.warnings.push_back(fmt::format(
        "The stacks of {} of the threads could not be read frame by frame{}. Whatever looks like a "
        "reference on them counts as one.",
        scanned, exact.failure().empty() ? "" : ": " + exact.failure()));
  }
  if (lost != 0) {
    provenance.noteLoss(fmt::format("The stacks of {} of the threads could not be read in full, so objects "
                                    "that only they hold count as garbage.",
                                    lost),
                        true);
  }
}

void reportMissing(const std::vector<std::string>& assemblies, Provenance& provenance) {
  if (assemblies.empty()) return;
  const std::string others = assemblies.size() > 1 ? fmt::format(" and {} more", assemblies.size() - 1) : "";
  provenance.warnings.push_back(
      fmt::format("This core leaves out mapped files, and the build that the process ran of {}{} is not on "
                  "disk. Types and "
                  "statics from there have no names. Pass the folders that have them with --runtime DIR.",
                  assemblies.front(), others));
}

void describeProcess(const MappedFile& file, const ProcessImage& core, const std::string& version,
                     ProcessInfo& process) {
  process.pid = core.pid;
  process.runtimeVersion = version;
  process.hasCrashed = core.hasCrashed;
  process.engine = kStockEngine;
  process.cpu = core.target.cpu;
  process.os = core.target.os;
  process.startTimeMs = core.startTimeMs;
  // A Linux core holds no clock.
  process.dumpTimeMs = core.dumpTimeMs != 0
                           ? core.dumpTimeMs
                           : file.status().st_mtim.tv_sec * 1000 + file.status().st_mtim.tv_nsec / 1'000'000;
}

std::vector<MemoryRange> executableParts(const ProcessImage& core) {
  std::vector<MemoryRange> parts;
  for (const ImageSegment& segment : core.segments) {
    if (segment.isExecutable) parts.push_back({segment.address, segment.bytes});
  }
  return parts;
}

}  // namespace

Snapshot readCore(const std::shared_ptr<const MappedFile>& file, const ImportOptions& options,
                  Values values) {
  const ProcessImage core = readProcessImage(file->bytes());
  const LoadedRuntime loaded = identifyRuntime(core);
  const AddressSpace space(core, loaded, options);
  const Address variables = explainingMisfit(core, loaded, space.memory,
                                             [&] { return findCollector(core.memory, loaded.image.start); });
  const auto collector = space.memory.read<CollectorVariables>(variables);
  if (!holdsHeap(space.memory, collector)) refuseMiniCore();
  const ContractDescriptor descriptor = explainingMisfit(core, loaded, space.memory, [&] {
    return findRuntimeLayout(
        space.memory, {loaded.image.start, variables, loaded.build.major(), core.target, pageSizeOf(core)});
  });
  const auto runtime = openContractRuntime(space.memory, descriptor);
  const std::vector<StoppedThread> threads = readStoppedThreads(space.memory, descriptor);

  Snapshot snapshot;
  snapshot.provenance.source = SourceKind::Core;
  describeProcess(*file, core, loaded.build.version.empty() ? space.runtime.version : loaded.build.version,
                  snapshot.process);
  reportMissing(space.assemblies.missing, snapshot.provenance);
  HeapLayout layout{
      .allocationContexts = {readSharedContext(space.memory, descriptor)},
      .freeMethodTable = space.memory.pointer(Address{descriptor.global("FreeObjectMethodTable")})};
  for (const StoppedThread& thread : threads) layout.allocationContexts.push_back(thread.context);
  readCollectorState(space.memory, collector, layout, snapshot);
  readStackRoots({core, space.memory, loaded.image.start, space.runtime.dacPath}, threads, *runtime, layout,
                 snapshot.provenance);
  findWriteBarrier(executableParts(core), layout.cardTable, snapshot.gc);
  layout.release = [&](Address start, Address end) {
    const Bytes read = core.memory.view(start, end - start);
    if (!read.empty()) file->release(read);
  };

  const FilledMemory filled(space.memory, layout);
  native::NativeCapture native(
      {.memory = core.memory, .mappings = mappingsOf(core), .libc = core.target.libc}, layout, snapshot);
  Capture(filled.memory(), *runtime, snapshot)
      .walk(layout, {.keepValues = values == Values::Keep, .native = &native});
  if (core.hasCrashed) explainCrash(threads, hasCollectorFailed(space.memory, collector), snapshot);
  return snapshot;
}

ObjectValues readCoreValues(const std::shared_ptr<const MappedFile>& file) {
  const ProcessImage core = readProcessImage(file->bytes());
  ObjectValues values{.bytes = {Buffer(file->bytes(), file), file->bytes().size()}};
  for (const MemoryRange& range : core.memory.ranges()) {
    const auto offset = static_cast<std::uint64_t>(range.bytes.data() - file->bytes().data());
    values.ranges.push_back({range.start, range.bytes.size(), offset});
  }
  return values;
}

}  // namespace gcdump
