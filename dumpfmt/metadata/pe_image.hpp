// An assembly's PE image (ECMA-335 II.25), either as its file has it or as a loader mapped it.
#pragma once

#include <cstdint>
#include <functional>
#include <vector>

#include "dumpfmt/base/cursor.hpp"

namespace gcdump::metadata {

class PeImage {
 public:
  /// Returns up to `size` bytes from an offset into the image. They must stay valid as long as the image.
  using Reader = std::function<Bytes(std::uint64_t offset, std::uint64_t size)>;

  enum class DebugEntry : std::uint32_t { CodeView = 2, EmbeddedPdb = 17 };

  /// Throws an Error unless it finds the headers of a managed image.
  explicit PeImage(Reader reader);

  /// Up to `size` bytes at a relative virtual address.
  Bytes at(std::uint32_t rva, std::uint32_t size) const;
  Bytes metadata() const { return at(metadata_.rva, metadata_.size); }
  /// The data of the first entry of that kind in the debug directory; empty if there is none.
  Bytes debugData(DebugEntry kind) const;

 private:
  struct Directory {
    std::uint32_t rva = 0;
    std::uint32_t size = 0;
  };
  struct Section {
    std::uint64_t name;
    std::uint32_t virtualSize, rva, fileSize, fileOffset;
  };

  bool findMetadata(Directory cliHeader);

  Reader reader_;
  std::vector<Section> sections_;
  Directory metadata_;
  Directory debug_;
  bool isMapped_ = true;
};

}  // namespace gcdump::metadata
