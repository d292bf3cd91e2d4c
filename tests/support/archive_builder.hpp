// Packs files in memory, with libarchive's writer.
#pragma once

#include <archive.h>
#include <archive_entry.h>

#include <array>
#include <memory>
#include <string>
#include <vector>

namespace gcdump {

struct Packing {
  int (*format)(archive*);
  int (*filter)(archive*);
};

inline constexpr Packing kGzip{archive_write_set_format_raw, archive_write_add_filter_gzip};
inline constexpr Packing kZstd{archive_write_set_format_raw, archive_write_add_filter_zstd};
inline constexpr Packing kXz{archive_write_set_format_raw, archive_write_add_filter_xz};
inline constexpr Packing kLz4{archive_write_set_format_raw, archive_write_add_filter_lz4};
inline constexpr Packing kBzip2{archive_write_set_format_raw, archive_write_add_filter_bzip2};
inline constexpr Packing kZip{archive_write_set_format_zip, archive_write_add_filter_none};
inline constexpr Packing kTar{archive_write_set_format_pax, archive_write_add_filter_none};
inline constexpr Packing kTarGzip{archive_write_set_format_gnutar, archive_write_add_filter_gzip};
inline constexpr std::array kPackings = {kGzip, kZstd, kXz, kLz4, kBzip2, kZip, kTar, kTarGzip};

inline constexpr time_t kMemberTime = 1'700'000'000;

/// The members are named "0", "1" and so on.
inline std::string packed(Packing packing, const std::vector<std::string>& members) {
  std::string result;
  const auto append = [](archive* /*writer*/, void* text, const void* data, std::size_t size) {
    static_cast<std::string*>(text)->append(static_cast<const char*>(data), size);
    return static_cast<la_ssize_t>(size);
  };
  const std::unique_ptr<archive, int (*)(archive*)> writer(archive_write_new(), archive_write_free);
  packing.format(writer.get());
  packing.filter(writer.get());
  if (packing.filter == archive_write_add_filter_gzip)
    archive_write_set_options(writer.get(), "gzip:!timestamp");
  archive_write_set_bytes_in_last_block(writer.get(), 1);
  archive_write_open(writer.get(), &result, nullptr, append, nullptr);
  for (std::size_t index = 0; index < members.size(); ++index) {
    const std::unique_ptr<archive_entry, void (*)(archive_entry*)> entry(archive_entry_new(),
                                                                         archive_entry_free);
    archive_entry_set_pathname(entry.get(), std::to_string(index).c_str());
    archive_entry_set_filetype(entry.get(), AE_IFREG);
    archive_entry_set_size(entry.get(), static_cast<la_int64_t>(members[index].size()));
    archive_entry_set_mtime(entry.get(), kMemberTime, 0);
    archive_write_header(writer.get(), entry.get());
    archive_write_data(writer.get(), members[index].data(), members[index].size());
  }
  archive_write_close(writer.get());
  return result;
}

}  // namespace gcdump
