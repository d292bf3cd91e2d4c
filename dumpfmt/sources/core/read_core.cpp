#include "dumpfmt/sources/core/read_core.hpp"

#include <fmt/core.h>

#include "dumpfmt/capture/capture.hpp"
#include "dumpfmt/capture/write_barrier.hpp"
#include "dumpfmt/clr/contract_runtime.hpp"
#include "dumpfmt/clr/versions.hpp"
#include "dumpfmt/native/native_capture.hpp"
#include "dumpfmt/protocol/settings.hpp"
#include "dumpfmt/sources/core/assembly_files.hpp"
#include "dumpfmt/sources/core/core_mappings.hpp"
#include "dumpfmt/sources/core/crash.hpp"
#include "dumpfmt/sources/core/library_image.hpp"
#include "dumpfmt/sources/core/untouched_pages.hpp"
#include "dumpfmt/sources/dac/collector_state.hpp"
#include "dumpfmt/sources/dac/dac_runtime.hpp"
#include "dumpfmt/sources/dac/roots.hpp"
#include "dumpfmt/sources/image/elf.hpp"

namespace gcdump {
namespace {

/// The process's address space: the core, and behind it the files that it leaves out.
struct AddressSpace {
  AddressSpace(const ProcessImage& core, const LoadedRuntime& loaded, const ImportOptions& options)
      : runtime(findRuntime(loaded.build, options.runtimeFolders)),
        assemblies(findAssemblies(core, loaded, runtime, options.runtimeFolders)) {
    std::vector<MemoryRange> ranges = core.memory.ranges();
    ranges.insert(ranges.end(), assemblies.ranges.begin(), assemblies.ranges.end());
    if (!loaded.isSingleFile()) {
      image.emplace(runtime.library->bytes(), loaded.image.start);
      ranges.insert(ranges.end(), image->ranges().begin(), image->ranges().end());
    }
    memory = Memory(ranges);
  }

  RuntimeFiles runtime;
  AssemblyFiles assemblies;
  std::optional<LibraryImage> image;
  Memory memory;
};

void reportMissing(const std::vector<std::string>& assemblies, Provenance& provenance) {
  if (assemblies.empty()) return;
  const std::string others = assemblies.size() > 1 ? fmt::format(" and {} more", assemblies.size() - 1) : "";
  provenance.warnings.push_back(
      fmt::format("This core leaves out mapped files, and the build that the process ran of {}{} is not on "
                  "disk. Types and "
                  "statics from there have no names. Pass the application's folder with --runtime DIR.",
                  assemblies.front(), others));
}

void describeProcess(const MappedFile& file, const ProcessImage& core, const RuntimeBuild& build,
                     ProcessInfo& process) {
  process.pid = core.pid;
  process.runtimeVersion = build.version;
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

/// Null where only the DAC can tell us about types.
std::unique_ptr<Runtime> openSelfDescribed(const AddressSpace& space, Address base) {
  if (!space.image || space.runtime.build.major() < kFirstSelfDescribingMajor) return nullptr;
  const std::uint64_t offset = findExport(space.runtime.library->bytes(), kContractDescriptorSymbol);
  return offset == 0 ? nullptr : openContractRuntime(space.memory, base + offset);
}

}  // namespace

Snapshot readCore(const std::shared_ptr<const MappedFile>& file, const ImportOptions& options,
                  Values values) {
  const ProcessImage core = readProcessImage(file->bytes());
  const LoadedRuntime loaded = identifyRuntime(core);
  const AddressSpace space(core, loaded, options);
  const DacTarget target{core, space.memory, loaded.image.start, space.runtime.dacPath};
  DacProcess dac(target);

  Snapshot snapshot;
  snapshot.provenance.source = SourceKind::Core;
  describeProcess(*file, core, space.runtime.build, snapshot.process);
  reportMissing(space.assemblies.missing, snapshot.provenance);
  HeapLayout layout;
  readCollectorState(dac, space.memory, layout, snapshot);
  readRoots(dac, core, layout, snapshot.provenance);
  findWriteBarrier(executableParts(core), layout.cardTable, snapshot.gc);
  layout.release = [&](Address start, Address end) {
    const Bytes read = core.memory.view(start, end - start);
    if (!read.empty()) file->release(read);
  };

  const FilledMemory filled(space.memory, layout);
  native::NativeCapture native(
      {.memory = core.memory, .mappings = mappingsOf(core), .libc = core.target.libc}, layout, snapshot);
  const CaptureOptions captureOptions{.keepValues = values == Values::Keep, .native = &native};
  if (const auto runtime = openSelfDescribed(space, loaded.image.start)) {
    Capture(filled.memory(), *runtime, snapshot).walk(layout, captureOptions);
  } else {
    DacRuntime dacRuntime(dac, space.memory, space.runtime.build.major());
    Capture(filled.memory(), dacRuntime, snapshot).walk(layout, captureOptions);
    dacRuntime.throwIfFailed();
  }
  describeCrash(core, dac, snapshot);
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
