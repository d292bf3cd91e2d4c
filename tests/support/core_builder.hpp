// Writes small ELF cores, from the system's own declarations of the format.
#pragma once

#include <elf.h>
#include <sys/procfs.h>

#include <string>
#include <vector>

#include "dumpfmt/base/cursor.hpp"

namespace gcdump {

class CoreBuilder {
 public:
  static constexpr std::uint64_t kPage = 4096;

  std::uint16_t machine = EM_X86_64;
  std::uint16_t type = ET_CORE;

  CoreBuilder& memory(std::uint64_t address, std::string content) {
    segments_.push_back({address, std::move(content)});
    return *this;
  }

  CoreBuilder& file(std::uint64_t address, const std::string& path) {
    fileEntries_ += bytesOf(address) + bytesOf(address + kPage) + bytesOf(std::uint64_t{0});
    fileNames_ += path + '\0';
    ++fileCount_;
    return *this;
  }

  CoreBuilder& note(const std::string& owner, std::uint32_t kind, const std::string& content) {
    notes_ += noteOf(owner, kind, content);
    return *this;
  }

  /// libcoreclr.so in `folder` with the build id "abcd".
  CoreBuilder& runtime(const std::string& folder) {
    constexpr std::uint64_t kBase = 0x7f0000000000;
    CoreBuilder library{};
    library.type = ET_DYN;
    library.note("GNU", NT_GNU_BUILD_ID, "\xab\xcd");
    return file(kBase, folder + "/libcoreclr.so").memory(kBase, library.build());
  }

  std::string build() const {
    const elf_prpsinfo process{.pr_pid = 42, .pr_fname = "shop"};
    const std::string notes =
        notes_ + noteOf("CORE", NT_PRPSINFO, bytesOf(process)) +
        noteOf("CORE", NT_FILE, bytesOf(fileCount_) + bytesOf(kPage) + fileEntries_ + fileNames_);
    const std::size_t count = segments_.size() + 1;
    const std::size_t tableStart = sizeof(Elf64_Ehdr) + sizeof(Elf64_Shdr);
    const std::size_t dataStart = tableStart + count * sizeof(Elf64_Phdr);
    std::string table =
        bytesOf(Elf64_Phdr{.p_type = PT_NOTE, .p_offset = dataStart, .p_filesz = notes.size()});
    std::string data = notes;
    for (const Segment& segment : segments_) {
      table += bytesOf(Elf64_Phdr{.p_type = PT_LOAD,
                                  .p_flags = PF_R | PF_W,
                                  .p_offset = dataStart + data.size(),
                                  .p_vaddr = segment.address,
                                  .p_filesz = segment.content.size()});
      data += segment.content;
    }
    const Elf64_Ehdr header{.e_ident = {ELFMAG0, 'E', 'L', 'F', ELFCLASS64, ELFDATA2LSB, EV_CURRENT},
                            .e_type = type,
                            .e_machine = machine,
                            .e_phoff = tableStart,
                            .e_shoff = sizeof(Elf64_Ehdr),
                            .e_phentsize = sizeof(Elf64_Phdr),
                            .e_phnum = static_cast<Elf64_Half>(std::min<std::size_t>(count, PN_XNUM))};
    return bytesOf(header) + bytesOf(Elf64_Shdr{.sh_info = static_cast<Elf64_Word>(count)}) + table + data;
  }

  template <class T>
  static std::string bytesOf(const T& value) {
    return std::string(asText(std::as_bytes(std::span(&value, 1))));
  }

 private:
  struct Segment {
    std::uint64_t address;
    std::string content;
  };

  static std::string padded(std::string text) { return text.append(-text.size() % 4, '\0'); }
  static std::string noteOf(const std::string& owner, std::uint32_t kind, const std::string& content) {
    const Elf64_Nhdr header{static_cast<Elf64_Word>(owner.size() + 1),
                            static_cast<Elf64_Word>(content.size()), kind};
    return bytesOf(header) + padded(owner + '\0') + padded(content);
  }

  std::vector<Segment> segments_;
  std::string notes_;
  std::string fileEntries_;
  std::string fileNames_;
  std::uint64_t fileCount_ = 0;
};

}  // namespace gcdump
