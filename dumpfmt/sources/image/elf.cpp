#include "dumpfmt/sources/image/elf.hpp"

#include <fmt/core.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/BinaryFormat/Magic.h>
#include <llvm/Config/llvm-config.h>
#include <llvm/Object/ELF.h>

#include "dumpfmt/sources/image/llvm_bytes.hpp"

namespace gcdump {
namespace {

namespace elf = llvm::ELF;
using ElfFile = llvm::object::ELF64LEFile;

/// In place of the number of program headers, when that is too large for its field.
constexpr std::uint16_t kManyHeaders = 0xffff;

void check(llvm::Error error) {
  if (error) throw Error("its ELF structure is damaged: " + llvm::toString(std::move(error)));
}

template <class T>
T take(llvm::Expected<T> result) {
  if (!result) check(result.takeError());
  return std::move(*result);
}

std::string_view machineName(std::uint16_t machine) {
  switch (machine) {
    case elf::EM_ARM:
      return "32-bit Arm";
    case elf::EM_386:
      return "32-bit x86";
    default:
      return "another kind of processor";
  }
}

ElfFile openElf(Bytes file) {
  slice(file, 0, sizeof(ElfFile::Elf_Ehdr));
  ElfFile opened = take(ElfFile::create(toStringRef(file)));
  const auto& header = opened.getHeader();
  if (!header.checkMagic()) throw Error("it is no ELF file");
  const bool isKnown = header.e_machine == elf::EM_X86_64 || header.e_machine == elf::EM_AARCH64;
  if (!isKnown || header.getFileClass() != elf::ELFCLASS64) {
    throw Error(
        fmt::format("it is from {}, and only x64 and Arm64 cores are supported. Take a .gcdump with "
                    "`dotnet-gcdump collect` instead",
                    machineName(header.e_machine)));
  }
  return opened;
}

Cpu cpuOf(const ElfFile& opened) {
  return opened.getHeader().e_machine == elf::EM_AARCH64 ? Cpu::Arm64 : Cpu::X64;
}

/// LLVM's own accessor cannot tell a cut file from a damaged one, and stops at 65,534 headers.
llvm::ArrayRef<ElfFile::Elf_Phdr> programHeaders(const ElfFile& opened, Bytes file) {
  const auto& header = opened.getHeader();
  std::uint64_t count = header.e_phnum;
  if (count == kManyHeaders) {
    const Bytes section = slice(file, header.e_shoff, sizeof(ElfFile::Elf_Shdr));
    count = Cursor(section, "the first section").read<elf::Elf64_Shdr>().sh_info;
  }
  const Bytes table = slice(file, header.e_phoff, count * sizeof(ElfFile::Elf_Phdr));
  if (header.e_phoff % alignof(ElfFile::Elf_Phdr) != 0) throw Error("its ELF header is damaged");
  return {reinterpret_cast<const ElfFile::Elf_Phdr*>(table.data()), count};
}

void addNotes(const ElfFile& opened, Bytes file, const ElfFile::Elf_Phdr& header,
              std::vector<ElfNote>& notes) {
  slice(file, header.p_offset, header.p_filesz);
  if (header.p_offset % 4 != 0) throw Error("its ELF notes are misplaced");
  llvm::Error error = llvm::Error::success();
  for (const auto& note : opened.notes(header, error)) {
#if LLVM_VERSION_MAJOR >= 17
    const auto content = note.getDesc(std::max<std::size_t>(header.p_align, 4));
#else
    const auto content = note.getDesc();
#endif
    notes.push_back({.owner = note.getName(),
                     .type = note.getType(),
                     .content = std::as_bytes(std::span(content.data(), content.size()))});
  }
  check(std::move(error));
}

}  // namespace

BinaryFormat identifyBinary(Bytes file) {
  switch (llvm::identify_magic(toStringRef(file))) {
    case llvm::file_magic::elf_core:
      return BinaryFormat::ElfCore;
    case llvm::file_magic::elf_executable:
    case llvm::file_magic::elf_shared_object:
    case llvm::file_magic::pecoff_executable:
      return BinaryFormat::Program;
    case llvm::file_magic::minidump:
      return BinaryFormat::WindowsMinidump;
    case llvm::file_magic::macho_core:
      return BinaryFormat::MachOCore;
    default:
      return BinaryFormat::Other;
  }
}

ElfContents readElf(Bytes file) {
  const ElfFile opened = openElf(file);
  ElfContents contents{.cpu = cpuOf(opened)};
  for (const auto& header : programHeaders(opened, file)) {
    if (header.p_type == elf::PT_NOTE) addNotes(opened, file, header, contents.notes);
    if (header.p_type != elf::PT_LOAD || header.p_filesz == 0) continue;
    contents.segments.push_back({.address = Address{std::uint64_t{header.p_vaddr}},
                                 .bytes = slice(file, header.p_offset, header.p_filesz),
                                 .isWritable = (header.p_flags & elf::PF_W) != 0,
                                 .isExecutable = (header.p_flags & elf::PF_X) != 0});
  }
  return contents;
}

std::string readBuildId(Bytes image) try {
  const ElfFile opened = openElf(image);
  for (const auto& header : programHeaders(opened, image)) {
    std::vector<ElfNote> notes;
    if (header.p_type == elf::PT_NOTE) addNotes(opened, image, header, notes);
    for (const ElfNote& note : notes) {
      if (note.owner == "GNU" && note.type == elf::NT_GNU_BUILD_ID) return hexDigits(note.content);
    }
  }
  return {};
} catch (const Error&) {
  return {};
}

bool isMuslLoader(std::string_view path) {
  // Alpine's file is named as the loader; on Debian the loader is a link to the second.
  return path.substr(path.rfind('/') + 1).starts_with("ld-musl-") || path.ends_with("-linux-musl/libc.so");
}

Target targetOfProgram(Bytes file) try {
  const ElfFile opened = openElf(file);
  Target target{.cpu = cpuOf(opened)};
  for (const auto& header : programHeaders(opened, file)) {
    if (header.p_type == elf::PT_INTERP &&
        isMuslLoader(asText(slice(file, header.p_offset, header.p_filesz))))
      target.libc = Libc::Musl;
  }
  return target;
} catch (const Error&) {
  return {};
}

std::string hexDigits(Bytes bytes) {
  return llvm::toHex(toStringRef(bytes), /*LowerCase=*/true);
}

bool hasSection(Bytes file, std::string_view name) try {
  const ElfFile opened = openElf(file);
  const auto sections = take(opened.sections());
  return std::any_of(sections.begin(), sections.end(), [&](const auto& section) {
    return std::string_view(take(opened.getSectionName(section))) == name;
  });
} catch (const Error&) {
  return false;
}

std::vector<ElfRelocation> readRelativeRelocations(Bytes library) {
  const ElfFile opened = openElf(library);
  std::vector<ElfRelocation> relocations;
  for (const auto& section : take(opened.sections())) {
    if (section.sh_type == elf::SHT_RELA) {
      for (const auto& entry : take(opened.relas(section))) {
        if (entry.getType(false) != opened.getRelativeRelocationType()) continue;
        relocations.push_back({entry.r_offset, static_cast<std::uint64_t>(entry.r_addend)});
      }
    } else if (section.sh_type == elf::SHT_RELR) {
      for (const auto& entry : opened.decode_relrs(take(opened.relrs(section)))) {
        relocations.push_back({.offset = entry.r_offset});
      }
    }
  }
  return relocations;
}

}  // namespace gcdump
