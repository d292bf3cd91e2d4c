// Where a dump lies that came compressed or through a pipe.
#pragma once

#include <ctime>
#include <optional>

#include "dumpfmt/base/file.hpp"

namespace gcdump {

/// The most that one input may unpack to, or a pipe deliver.
inline constexpr std::uint64_t kMostUnpackedBytes = std::uint64_t{256} << 30;

/// A file of mode 0600 in $TMPDIR, or else /var/tmp, that has no name: it vanishes however the process ends.
class ScratchFile {
 public:
  ScratchFile();

  /// Runs of zeros take no room. Throws an Error before the disk or the memory behind it is full.
  void append(Bytes bytes);
  std::uint64_t size() const { return size_; }
  /// Pads it with zeros to `size`. The result reports `path` as its own.
  std::shared_ptr<const MappedFile> map(std::uint64_t size, const std::string& path,
                                        std::optional<std::timespec> modified = {}) const;

 private:
  void requireRoom();

  std::string folder_;
  Descriptor file_;
  std::uint64_t size_ = 0;
  std::uint64_t writtenBytes_ = 0;  ///< Without the runs of zeros.
  std::uint64_t nextCheck_ = 0;
};

}  // namespace gcdump
