#include "dumpfmt/sources/packed/archive_reader.hpp"

#include <archive.h>
#include <archive_entry.h>
#include <fmt/core.h>

#include <array>

// libarchive calls these tables of functions only when it has a password, and we give it none. With its own,
// each command would load a library of ciphers at its start.
// NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp,readability-identifier-naming)
extern "C" const std::array<void (*)(), 16> __archive_cryptor{};
extern "C" const std::array<void (*)(), 16> __archive_hmac{};
// NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp,readability-identifier-naming)

namespace gcdump {

ArchiveReader::ArchiveReader(Bytes file) : archive_(archive_read_new(), archive_read_free) {
  // One by one: the complete lists would link in much more, and have filters that start other programs.
  for (const auto support :
       {archive_read_support_filter_gzip, archive_read_support_filter_zstd, archive_read_support_filter_xz,
        archive_read_support_filter_lz4, archive_read_support_filter_bzip2, archive_read_support_format_zip,
        archive_read_support_format_tar, archive_read_support_format_raw,
        archive_read_support_format_empty}) {
    if (support(archive_.get()) != ARCHIVE_OK) fail();
  }
  if (archive_read_open_memory(archive_.get(), file.data(), file.size()) != ARCHIVE_OK) fail();
}

std::optional<ArchiveMember> ArchiveReader::next() {
  archive_entry* entry = nullptr;
  const int status = archive_read_next_header(archive_.get(), &entry);
  if (status == ARCHIVE_EOF) return std::nullopt;
  // A warning is about a name or an attribute, neither of which matters to the content.
  if (status != ARCHIVE_OK && status != ARCHIVE_WARN) fail();
  if (archive_entry_is_encrypted(entry) != 0)
    throw Error("it is encrypted. Unpack it with its password first");
  ArchiveMember member;
  if (archive_format(archive_.get()) != ARCHIVE_FORMAT_RAW) {
    const char* name = archive_entry_pathname(entry);
    member.name = name != nullptr && *name != '\0' ? name : "?";
  }
  if (archive_entry_size_is_set(entry) != 0) member.size = archive_entry_size(entry);
  if (archive_entry_mtime(entry) > 0)
    member.modified = {archive_entry_mtime(entry), archive_entry_mtime_nsec(entry)};
  return member;
}

Bytes ArchiveReader::read(std::span<std::byte> buffer) {
  const la_ssize_t size = archive_read_data(archive_.get(), buffer.data(), buffer.size());
  if (size < 0) fail();
  return buffer.first(size);
}

bool ArchiveReader::isPlain() const {
  return archive_filter_count(archive_.get()) == 1 && archive_format(archive_.get()) == ARCHIVE_FORMAT_RAW;
}

void ArchiveReader::fail() const {
  const char* problem = archive_error_string(archive_.get());
  throw Error(fmt::format("it does not unpack: {}. Copy it again, or unpack it with the program that made it",
                          problem != nullptr ? problem : "it is damaged"));
}

}  // namespace gcdump
