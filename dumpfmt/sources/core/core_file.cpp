#include "dumpfmt/sources/core/core_file.hpp"

#include <sys/procfs.h>

#include <algorithm>
#include <array>
#include <bit>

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

void readNote(const ElfNote& note, CoreFile& core) {
  Cursor cursor(note.content, "one of its notes");
  switch (NoteType{note.type}) {
    case NoteType::Thread: {
      const auto status = cursor.read<elf_prstatus>();
      core.registers[status.pr_pid] = std::bit_cast<user_regs_struct>(status.pr_reg);
      // createdump fills in only the second.
      core.signals.insert({status.pr_cursig, status.pr_info.si_signo});
      break;
    }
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

CoreFile::CoreFile(Bytes file) {
  ElfContents contents = readElf(file);
  for (const ElfNote& note : contents.notes) {
    if (note.owner == "CORE") readNote(note, *this);
  }
  segments = std::move(contents.segments);
  std::vector<MemoryRange> ranges;
  for (const ElfSegment& segment : segments) ranges.push_back({segment.address, segment.bytes});
  memory = Memory(ranges);
}

const FileMapping* CoreFile::findMapping(std::string_view fileName) const {
  const auto found = std::ranges::find(mappings, fileName, &FileMapping::fileName);
  return found == mappings.end() ? nullptr : &*found;
}

std::vector<MemoryRange> CoreFile::contentsOf(std::string_view path) const {
  std::vector<MemoryRange> pieces;
  for (const FileMapping& mapping : mappings) {
    if (mapping.path != path) continue;
    auto range = std::ranges::upper_bound(memory.ranges(), mapping.start, {}, &MemoryRange::end);
    for (; range != memory.ranges().end() && range->start < mapping.end; ++range) {
      const Address start = std::max(range->start, mapping.start);
      pieces.push_back({start, memory.view(start, std::min(range->end(), mapping.end) - start)});
    }
  }
  return pieces;
}

}  // namespace gcdump
