// The few things that we ask of libarchive, behind plain types.
#pragma once

#include <cstdint>
#include <ctime>
#include <memory>
#include <optional>
#include <string>

#include "dumpfmt/base/cursor.hpp"

struct archive;

namespace gcdump {

struct ArchiveMember {
  std::string name;  ///< Empty for the content of a file that is only compressed.
  std::optional<std::uint64_t> size;
  std::optional<std::timespec> modified;
};

/// Reads a zip or a tar, compressed or not, or a compressed file as an archive of one. Any other file is an
/// archive of itself. Every method throws an Error for what is damaged, cut or encrypted.
class ArchiveReader {
 public:
  /// `file` must outlive the reader.
  explicit ArchiveReader(Bytes file);

  /// Passes over the rest of the present member. That takes as long as reading it, but is not counted.
  std::optional<ArchiveMember> next();
  /// Fills `buffer` from the present member, as far as that goes.
  Bytes read(std::span<std::byte> buffer);
  /// After the first `next`: whether the file is neither compressed nor an archive.
  bool isPlain() const;

 private:
  [[noreturn]] void fail() const;

  std::unique_ptr<archive, int (*)(archive*)> archive_;
};

}  // namespace gcdump
