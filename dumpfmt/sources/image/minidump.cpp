#include "dumpfmt/sources/image/minidump.hpp"

#include <llvm/Object/Minidump.h>

#include <algorithm>
#include <bit>
#include <optional>

#include "dumpfmt/sources/image/llvm_bytes.hpp"

// LLVM has the base class of its minidump reader in one object file with a function that opens every format.
// That would link in a megabyte, with initializers that run at the start of each command.
// NOLINTNEXTLINE(readability-identifier-naming): the names are those of its declaration.
[[gnu::weak]] llvm::object::Binary::Binary(unsigned int Type, MemoryBufferRef Source)
    : TypeID(Type), Data(Source) {}
[[gnu::weak]] llvm::object::Binary::~Binary() = default;

namespace gcdump {
namespace {

namespace md = llvm::minidump;

// Of the header's flags, those that put the heap into a dump.
constexpr std::uint64_t kWithFullMemory = 0x2;
constexpr std::uint64_t kWithPrivateReadWriteMemory = 0x200;

constexpr std::string_view kUsePerfView =
    "On Windows, PerfView makes a .gcdump of it (Memory > Take Heap Snapshot From Dump), which gcdump reads";

/// A run of pages with one protection.
struct Protected {
  Address start{};
  Address end{};
  std::uint32_t protection = 0;  ///< PAGE_READWRITE and its kin.
};

/// LLVM's reader, with our errors. It has no accessor for some streams in every version that we build with,
/// and trusts the sizes in others, so those are read through a cursor.
class MinidumpStreams {
 public:
  explicit MinidumpStreams(Bytes file) : file_(file) {
    dump_ = take(llvm::object::MinidumpFile::create({toStringRef(file), "minidump"}));
  }

  Bytes file() const { return file_; }
  const llvm::object::MinidumpFile* operator->() const { return dump_.get(); }

  std::optional<Cursor> find(md::StreamType type, std::string_view subject) const {
    const auto stream = dump_->getRawStream(type);
    if (!stream) return std::nullopt;
    return Cursor(std::as_bytes(std::span(stream->data(), stream->size())), subject);
  }

  template <class T>
  T take(llvm::Expected<T> result) const {
    if (result) return std::forward<T>(*result);
    const std::string problem = llvm::toString(result.takeError());
    if (problem == "Unexpected EOF") throwCutOff(file_);
    throw Error("its minidump structure is damaged: " + problem);
  }

 private:
  Bytes file_;
  std::unique_ptr<llvm::object::MinidumpFile> dump_;
};

void readModules(const MinidumpStreams& dump, ProcessImage& image) {
  std::uint64_t pathBytes = 0;
  for (const md::Module& module : dump.take(dump->getModuleList())) {
    std::string path = dump.take(dump->getString(module.ModuleNameRVA));
    std::ranges::replace(path, '\\', '/');
    // Every module has a name of its own, and no character grows to twice its size in UTF-8.
    pathBytes += path.size();
    const Address start{std::uint64_t{module.BaseOfImage}};
    const Address end = start + std::uint64_t{module.SizeOfImage};
    if (end < start || pathBytes / 2 > dump.file().size()) throw Error("its list of modules is damaged");
    const std::uint32_t high = module.VersionInfo.FileVersionHigh;
    const std::uint32_t low = module.VersionInfo.FileVersionLow;
    const auto half = [](std::uint32_t word) { return static_cast<std::uint16_t>(word); };
    image.mappings.push_back({.start = start,
                              .end = end,
                              .path = std::move(path),
                              .fileVersion = {half(high >> 16), half(high), half(low >> 16), half(low)},
                              .timeStamp = module.TimeDateStamp});
  }
  if (image.mappings.empty()) return;
  // The program comes first.
  image.entryPoint = image.mappings.front().start;
  image.command = image.mappings.front().fileName();
  std::ranges::sort(image.mappings, {}, &FileMapping::start);
}

void requireReadableKind(const MinidumpStreams& dump, const ProcessImage& image) {
  using Architecture = md::ProcessorArchitecture;
  const md::SystemInfo& system = dump.take(dump->getSystemInfo());
  if (system.PlatformId != md::OSPlatform::Win32NT) {
    throw Error(
        "it is a crash reporter's minidump from another system than Windows, which holds no heap. Take a "
        "core with `dotnet-dump collect --type Heap`");
  }
  const bool hasCoreClr = image.findMapping("coreclr.dll") != nullptr;
  if (!hasCoreClr &&
      (image.findMapping("clr.dll") != nullptr || image.findMapping("mscorwks.dll") != nullptr))
    throw Error(fmt::format("it is a minidump of a .NET Framework process, which is not supported. {}",
                            kUsePerfView));
  // A 64-bit tool describes a 32-bit process as a 64-bit one that has loaded the layer between the two.
  const Architecture cpu = system.ProcessorArch;
  if (cpu == Architecture::X86 || cpu == Architecture::ARM || image.findMapping("wow64.dll") != nullptr)
    throw Error(
        fmt::format("it is a minidump of a 32-bit process, which is not supported. {}", kUsePerfView));
  if (cpu != Architecture::AMD64) {
    throw Error(fmt::format("it is a minidump from {}, and from Windows only x64 is supported. {}",
                            cpu == Architecture::ARM64 ? "Arm64" : "an unknown processor", kUsePerfView));
  }
  if ((dump->header().Flags & (kWithFullMemory | kWithPrivateReadWriteMemory)) == 0) {
    throw Error(
        "it is a minidump of stacks alone, which holds no heap. Take another with `dotnet-dump collect`, "
        "`procdump -ma`, or Task Manager's \"Create memory dump file\"");
  }
}

void readThreads(const MinidumpStreams& dump, ProcessImage& image) {
  // In a CONTEXT for x64, the registers lie from here on in the order that ThreadState has.
  constexpr std::uint64_t kRegistersOffset = 120;
  constexpr std::size_t kStackPointer = 4;
  for (const md::Thread& thread : dump.take(dump->getThreadList())) {
    if (thread.Context.DataSize == 0) continue;  // It ended while the dump was written.
    Cursor context(slice(dump.file(), thread.Context.RVA, thread.Context.DataSize), "a thread's context");
    const auto saved = context.seek(kRegistersOffset).read<std::array<std::uint64_t, 17>>();
    image.threads[thread.ThreadId] = {Address{saved[kStackPointer]}, {saved.begin(), saved.end()}};
  }
}

void readProcess(const MinidumpStreams& dump, ProcessImage& image) {
  constexpr std::int64_t kMsPerSecond = 1000;
  image.dumpTimeMs = dump->header().TimeDateStamp * kMsPerSecond;
  if (auto stream = dump.find(md::StreamType::MiscInfo, "its facts on the process")) {
    constexpr std::uint32_t kHasId = 1;
    constexpr std::uint32_t kHasTimes = 2;
    const auto [size, flags, pid, startTime] = stream->read<std::array<std::uint32_t, 4>>();
    if ((flags & kHasId) != 0) image.pid = pid;
    if ((flags & kHasTimes) != 0) image.startTimeMs = startTime * kMsPerSecond;
  }
  if (auto stream = dump.find(md::StreamType::Exception, "its exception")) {
    // A tool that dumps a healthy process may note a breakpoint or the like. Errors have both top bits set.
    constexpr std::uint32_t kErrorSeverity = 0xc0000000;
    image.hasCrashed = stream->read<md::ExceptionStream>().ExceptionRecord.ExceptionCode >= kErrorSeverity;
  }
}

/// Full dumps have the second kind of list, whose ranges lie in the file one after the other.
std::vector<MemoryRange> readRanges(const MinidumpStreams& dump) {
  std::vector<MemoryRange> ranges;
  if (dump->getRawStream(md::StreamType::MemoryList)) {
    for (const md::MemoryDescriptor& range : dump.take(dump->getMemoryList())) {
      ranges.push_back({Address{std::uint64_t{range.StartOfMemoryRange}},
                        slice(dump.file(), range.Memory.RVA, range.Memory.DataSize)});
    }
  }
  if (auto stream = dump.find(md::StreamType::Memory64List, "its list of memory")) {
    using Pair = std::array<std::uint64_t, 2>;
    for (auto [count, offset] = stream->read<Pair>(); count > 0; --count) {
      const auto [start, size] = stream->read<Pair>();
      ranges.push_back({Address{start}, slice(dump.file(), offset, size)});
      offset += size;
    }
  }
  return ranges;
}

/// Ascending. Empty unless the dump was taken with MiniDumpWithFullMemoryInfo.
std::vector<Protected> readProtections(const MinidumpStreams& dump) {
  auto stream = dump.find(md::StreamType::MemoryInfoList, "its description of memory");
  if (!stream) return {};
  const auto header = stream->read<md::MemoryInfoListHeader>();
  stream->seek(header.SizeOfHeader);
  std::vector<Protected> runs;
  for (std::uint64_t count = header.NumberOfEntries; count > 0; --count) {
    const auto run =
        Cursor(stream->take(header.SizeOfEntry), "its description of memory").read<md::MemoryInfo>();
    const Address start{std::uint64_t{run.BaseAddress}};
    if (run.State == md::MemoryState::Commit)
      runs.push_back(
          {start, start + std::uint64_t{run.RegionSize}, std::bit_cast<std::uint32_t>(run.Protect)});
  }
  std::ranges::sort(runs, {}, &Protected::start);
  return runs;
}

/// Cuts the ranges where the protection changes.
std::vector<ImageSegment> segmentsOf(const std::vector<MemoryRange>& ranges,
                                     const std::vector<Protected>& runs) {
  // Windows has a bit for each combination of reading, writing, copying on a write, and executing.
  constexpr std::uint32_t kWritable = 0xcc;
  constexpr std::uint32_t kExecutable = 0xf0;
  std::vector<ImageSegment> segments;
  for (MemoryRange rest : ranges) {
    while (!rest.bytes.empty()) {
      const auto next = std::ranges::upper_bound(runs, rest.start, {}, &Protected::start);
      const bool isKnown = next != runs.begin() && rest.start < next[-1].end;
      const std::uint32_t protection = isKnown ? next[-1].protection : kWritable | kExecutable;
      std::uint64_t size = rest.bytes.size();
      if (isKnown || next != runs.end())
        size = std::min(size, (isKnown ? next[-1].end : next->start) - rest.start);
      segments.push_back({rest.start, rest.bytes.first(size), (protection & kWritable) != 0,
                          (protection & kExecutable) != 0});
      rest = {rest.start + size, rest.bytes.subspan(size)};
    }
  }
  return segments;
}

}  // namespace

ProcessImage readMinidump(Bytes file) {
  const MinidumpStreams dump(file);
  ProcessImage image{.target = {Cpu::X64, Os::Windows, Libc::Ucrt},
                     .lacksModules = (dump->header().Flags & kWithFullMemory) == 0};
  readModules(dump, image);
  requireReadableKind(dump, image);
  readThreads(dump, image);
  readProcess(dump, image);
  const std::vector<MemoryRange> ranges = readRanges(dump);
  requireStoredOnce(ranges, file);
  image.setMemory(segmentsOf(ranges, readProtections(dump)));
  return image;
}

}  // namespace gcdump
