#include "dumpfmt/metadata/portable_pdb.hpp"

#define ZLIB_CONST
#include <zlib.h>

#include "dumpfmt/base/column.hpp"
#include "dumpfmt/base/file.hpp"

namespace gcdump::metadata {
namespace {

constexpr std::uint32_t kMaxEmbeddedSize = 256 << 20;
constexpr std::size_t kMaxPathLength = 4096;
constexpr std::size_t kBuildIdSize = 16;

PortablePdb inflateEmbedded(Bytes entry) {
  Cursor cursor(entry, "an embedded PDB");
  if (asText(cursor.take(4)) != "MPDB") cursor.fail("has no signature");
  const auto size = cursor.read<std::uint32_t>();
  if (size > kMaxEmbeddedSize) cursor.fail("is too large");
  const Bytes deflated = entry.subspan(cursor.offset());
  auto inflated = std::make_shared<Column<std::byte>>(size);
  z_stream stream{.next_in = reinterpret_cast<const Bytef*>(deflated.data()),
                  .avail_in = static_cast<uInt>(deflated.size()),
                  .next_out = reinterpret_cast<Bytef*>(inflated->data()),
                  .avail_out = size};
  const bool isWhole =
      inflateInit2(&stream, -MAX_WBITS) == Z_OK && inflate(&stream, Z_FINISH) == Z_STREAM_END;
  inflateEnd(&stream);
  if (!isWhole) cursor.fail("is damaged");
  return {inflated->span(), inflated};
}

}  // namespace

std::optional<PortablePdb> PortablePdb::find(const PeImage& image, const std::string& assemblyPath) {
  try {
    const Bytes embedded = image.debugData(PeImage::DebugEntry::EmbeddedPdb);
    if (!embedded.empty()) return inflateEmbedded(embedded);
    if (assemblyPath.empty()) return std::nullopt;
    Cursor codeView(image.debugData(PeImage::DebugEntry::CodeView), "a CodeView record");
    const std::string_view buildId = asText(codeView.seek(4).take(kBuildIdSize));
    const auto file = MappedFile::open(assemblyPath.substr(0, assemblyPath.rfind('.')) + ".pdb");
    PortablePdb pdb(file->bytes(), file);
    if (!asText(pdb.tables_.pdbStream()).starts_with(buildId)) return std::nullopt;
    return pdb;
  } catch (const Error&) {
    return std::nullopt;
  }
}

std::optional<SourceLine> PortablePdb::lineAt(Token method, std::uint32_t ilOffset) const {
  try {
    return readLine(makeToken(Table::MethodDebugInformation, rowOf(method)), ilOffset);
  } catch (const Error&) {
    return std::nullopt;
  }
}

/// Takes the last visible sequence point at or before the offset, or else the method's first.
std::optional<SourceLine> PortablePdb::readLine(Token debugRow, std::uint32_t ilOffset) const {
  Cursor points(tables_.blob(debugRow, kSequencePoints), "a list of sequence points");
  readCompressed(points);  // The signature of the locals.
  Token document = tables_.value(debugRow, kDebugDocument);
  if (rowOf(document) == 0) document = makeToken(Table::Document, readCompressed(points));

  Token foundDocument = 0;
  std::uint32_t line = 0;
  std::uint64_t offset = 0;
  for (bool isFirst = true; points.remaining() > 0; isFirst = false) {
    const std::uint32_t step = readCompressed(points);
    if (step == 0 && !isFirst) {
      document = makeToken(Table::Document, readCompressed(points));
      continue;
    }
    offset += step;
    if (offset > ilOffset && foundDocument != 0) break;
    const std::uint32_t lineSpan = readCompressed(points);
    const std::uint32_t columnSpan = readCompressed(points);
    if (lineSpan == 0 && columnSpan == 0) continue;  // Hidden.
    line = foundDocument == 0 ? readCompressed(points) : line + readCompressedSigned(points);
    readCompressed(points);  // The column.
    foundDocument = document;
  }
  if (foundDocument == 0) return std::nullopt;
  return SourceLine{documentName(foundDocument), line};
}

std::string PortablePdb::documentName(Token document) const {
  Cursor parts(tables_.blob(document, kDocumentName), "a document's name");
  const auto separator = parts.read<char>();
  std::string name;
  for (bool isFirst = true; parts.remaining() > 0; isFirst = false) {
    if (!isFirst && separator != '\0') name += separator;
    name += asText(tables_.blobAt(readCompressed(parts)));
    if (name.size() > kMaxPathLength) parts.fail("is too long");
  }
  return name;
}

}  // namespace gcdump::metadata
