// An assembly's PE image (ECMA-335 II.25), either as its file has it or as a loader mapped it.
#pragma once

#include <cstdint>
#include <functional>
#include <vector>

#include "dumpfmt/base/cursor.hpp"

namespace gcdump::metadata {

/// What any PE file starts with, managed or not.
struct PeHeaders {
  struct Directory {
    std::uint32_t rva = 0;
    std::uint32_t size = 0;
  };
  struct Section {
    std::uint64_t name;
    std::uint32_t virtualSize, rva, fileSize, fileOffset;
  };

  /// Throws an Error unless `start` holds them.
  explicit PeHeaders(Bytes start);

  std::uint32_t timeStamp = 0;  ///< In a deterministic build, a hash of the content.
  std::uint32_t imageSize = 0;
  std::uint32_t headersSize = 0;
  std::uint64_t preferredBase = 0;
  Directory relocations;
  Directory debug;
  Directory cliHeader;
  std::vector<Section> sections;
};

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
  using Directory = PeHeaders::Directory;
  using Section = PeHeaders::Section;

  bool findMetadata(Directory cliHeader);

  Reader reader_;
  PeHeaders headers_;
  Directory metadata_;
  bool isMapped_ = true;
};

}  // namespace gcdump::metadata
