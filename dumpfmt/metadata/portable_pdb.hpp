// Source lines from a portable PDB.
#pragma once

#include <memory>
#include <optional>
#include <string>

#include "dumpfmt/metadata/pe_image.hpp"
#include "dumpfmt/metadata/tables.hpp"

namespace gcdump::metadata {

struct SourceLine {
  std::string file;
  std::uint32_t line = 0;
};

class PortablePdb {
 public:
  /// The PDB embedded in an image, or else the one beside `assemblyPath` if it is of the same build.
  static std::optional<PortablePdb> find(const PeImage& image, const std::string& assemblyPath);
  /// `owner` keeps the bytes alive. Throws an Error if they are no metadata.
  PortablePdb(Bytes bytes, std::shared_ptr<const void> owner) : owner_(std::move(owner)), tables_(bytes) {}

  /// The line of the statement at an offset into a method's IL.
  std::optional<SourceLine> lineAt(Token method, std::uint32_t ilOffset) const;

 private:
  std::string documentName(Token document) const;
  std::optional<SourceLine> readLine(Token debugRow, std::uint32_t ilOffset) const;

  std::shared_ptr<const void> owner_;
  Tables tables_;
};

}  // namespace gcdump::metadata
