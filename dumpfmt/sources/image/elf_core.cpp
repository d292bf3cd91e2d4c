#include "dumpfmt/sources/image/elf_core.hpp"

#include <sys/procfs.h>

#include <algorithm>
#include <array>
#include <csignal>

#include "dumpfmt/sources/image/elf.hpp"

namespace gcdump {
namespace {

// <elf.h> has these too, as macros that collide with LLVM's names.
enum class NoteType : std::uint32_t {
  Thread = 1,
  Process = 3,
  AuxiliaryVector = 6,
  MappedFiles = 0x46494c45
};
constexpr std::uint64_t kEntryPointKey = 9;

std::string_view upToZero(std::string_view text) {
  return text.substr(0, text.find('\0'));
}

std::vector<FileMapping> readMappings(Bytes note) {
  using Entry = std::array<std::uint64_t, 3>;
  Cursor cursor(note, "its list of mapped files");
  const auto count = cursor.read<std::uint64_t>();
  const auto pageSize = cursor.read<std::uint64_t>();
  if (count > cursor.remaining() / sizeof(Entry)) cursor.fail("ends too early");
  std::vector<FileMapping> mappings(count);
  for (FileMapping& mapping : mappings) {
    const auto [start, end, page] = cursor.read<Entry>();
    if (end < start) cursor.fail("is damaged");
    mapping = {.start = Address{start}, .end = Address{end}, .offset = page * pageSize};
  }
  for (FileMapping& mapping : mappings) {
    const std::string_view path = upToZero(asText(note.subspan(cursor.offset())));
    cursor.take(path.size() + 1);
    mapping.path = withoutDeletedMark(path);
  }
  std::ranges::sort(mappings, {}, &FileMapping::start);
  return mappings;
}

/// A debugger that takes a core of a live process notes the signal that it stopped it with.
bool isFatal(int signal) {
  constexpr std::array kFatal = {SIGABRT, SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGSYS, SIGQUIT, SIGXCPU, SIGXFSZ};
  return std::ranges::find(kFatal, signal) != kFatal.end();
}

/// Up to the registers, the note is the same on both processors.
void readThread(Cursor& note, ProcessImage& core) {
  const auto signalInfo = note.read<elf_siginfo>();
  const auto signal = note.seek(offsetof(elf_prstatus, pr_cursig)).read<std::int16_t>();
  // createdump fills in only the first.
  core.hasCrashed |= isFatal(signalInfo.si_signo) || isFatal(signal);
  ThreadState& thread = core.threads[note.seek(offsetof(elf_prstatus, pr_pid)).read<std::uint32_t>()];
  note.seek(offsetof(elf_prstatus, pr_reg));
  if (core.target.cpu == Cpu::Arm64) {
    const auto saved = note.read<std::array<std::uint64_t, 33>>();
    thread = {Address{saved[31]}, {saved.begin(), saved.end()}};
  } else {
    // The places of rax, rcx, rdx, rbx, rsp, rbp, rsi, rdi, r8 to r15 and rip.
    constexpr std::array kPlaces = {10, 11, 12, 5, 19, 4, 13, 14, 9, 8, 7, 6, 3, 2, 1, 0, 16};
    const auto saved = note.read<std::array<std::uint64_t, 27>>();
    thread = {Address{saved[kPlaces[4]]}};
    for (const int place : kPlaces) thread.registers.push_back(saved[place]);
  }
}

void readNote(const ElfNote& note, ProcessImage& core) {
  Cursor cursor(note.content, "one of its notes");
  switch (NoteType{note.type}) {
    case NoteType::Thread:
      readThread(cursor, core);
      break;
    case NoteType::Process:
      core.pid = cursor.read<elf_prpsinfo>().pr_pid;
      cursor.seek(offsetof(elf_prpsinfo, pr_fname));
      core.command = upToZero(asText(cursor.take(sizeof(elf_prpsinfo::pr_fname))));
      break;
    case NoteType::AuxiliaryVector:
      while (cursor.remaining() > 0) {
        const auto [key, value] = cursor.read<std::array<std::uint64_t, 2>>();
        if (key == kEntryPointKey) core.entryPoint = Address{value};
      }
      break;
    case NoteType::MappedFiles:
      core.mappings = readMappings(note.content);
      break;
  }
}

}  // namespace

std::string_view withoutDeletedMark(std::string_view path) {
  constexpr std::string_view kMark = " (deleted)";
  if (path.ends_with(kMark)) path.remove_suffix(kMark.size());
  return path;
}

ProcessImage readElfCore(Bytes file) {
  ElfContents contents = readElf(file);
  ProcessImage core;
  core.target.cpu = contents.cpu;
  for (const ElfNote& note : contents.notes) {
    if (note.owner == "CORE") readNote(note, core);
  }
  if (std::ranges::any_of(core.mappings, isMuslLoader, &FileMapping::path)) core.target.libc = Libc::Musl;
  std::vector<MemoryRange> ranges;
  for (const ImageSegment& segment : contents.segments) ranges.push_back({segment.address, segment.bytes});
  requireStoredOnce(ranges, file);
  core.setMemory(std::move(contents.segments));
  return core;
}

}  // namespace gcdump
