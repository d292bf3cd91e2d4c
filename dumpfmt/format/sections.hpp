// A file of named, checksummed arrays: the container of dumps and of cached indexes.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "dumpfmt/base/column.hpp"
#include "dumpfmt/base/file.hpp"
#include "dumpfmt/format/block_codec.hpp"

namespace gcdump {

inline constexpr std::string_view kDumpMagic = "GCDUMP\r\n";
inline constexpr std::uint32_t kFormatVersion = 2;

enum class Storage : std::uint8_t {
  Compressed,
  Mappable,  ///< Plain and aligned, so that reading copies nothing.
};

struct SectionEntry {
  struct Block {
    std::uint64_t offset = 0;
    std::uint32_t size = 0;
    std::uint64_t checksum = 0;
  };
  std::uint8_t width = 1;
  Encoding encoding = Encoding::Plain;
  std::uint64_t count = 0;
  std::vector<Block> blocks;
};

class SectionWriter {
 public:
  /// A reader must pass the same `seed`, which ties a cache file to its key.
  SectionWriter(int descriptor, Storage storage, std::uint64_t seed = 0);

  /// Writes a section, or the last part of one.
  void add(const std::string& name, Bytes data, const ArrayShape& shape);
  /// Writes a part of a compressed section, of which it keeps less than a block in memory. Several sections
  /// may grow at once. For Targets, the shape lists only the entries that came since the part before.
  void addPart(const std::string& name, Bytes data, const ArrayShape& shape);
  void finish();

  std::uint64_t bytesWritten() const { return position_; }

 private:
  struct Unfinished {
    SectionEntry entry;
    std::string pending;
    std::size_t sourceEntries = 0;
  };

  void addPlain(const std::string& name, Bytes data, std::uint8_t width);
  void compressPending(Unfinished& section);
  void emitBlock(Bytes stored, SectionEntry& section);
  void emit(Bytes bytes);

  int descriptor_;
  Storage storage_;
  std::uint64_t seed_;
  std::uint64_t position_ = 0;
  std::map<std::string, Unfinished> unfinished_;
  std::vector<std::pair<std::string, SectionEntry>> sections_;
};

class SectionReader {
 public:
  /// Checks the header and the directory.
  explicit SectionReader(std::shared_ptr<const MappedFile> file, std::uint64_t seed = 0);

  /// Covers every block, through the checksums that the directory lists.
  std::uint64_t directoryChecksum() const { return checksum_; }
  /// After either of these, read() checks no more checksums.
  void checkAllBlocks();
  void trustAllBlocks() { areBlocksSound_ = true; }
  /// The number of entries of a section; 0 if it is absent.
  std::uint64_t count(const std::string& name) const;
  /// Checks and decodes a section.
  Buffer read(const std::string& name, const ArrayShape& shape) const;

  [[noreturn]] void failDamaged(const std::string& problem) const;

 private:
  void readDirectory(Bytes directory, std::uint64_t blocksEnd, std::uint32_t version);
  Bytes checkedBlock(const std::string& name, const SectionEntry::Block& block) const;

  std::shared_ptr<const MappedFile> file_;
  std::uint64_t checksum_ = 0;
  bool areBlocksSound_ = false;
  std::map<std::string, SectionEntry> sections_;
};

}  // namespace gcdump
