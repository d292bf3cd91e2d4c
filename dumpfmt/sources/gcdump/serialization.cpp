#include "dumpfmt/sources/gcdump/serialization.hpp"

#include <limits>

#include "dumpfmt/base/utf16.hpp"

namespace gcdump::perfview {
namespace {

/// Each UTF-16 unit is stored on its own in one to three bytes, the way UTF-8 stores a character.
char16_t readUnit(Cursor& cursor) {
  const auto first = cursor.read<std::uint8_t>();
  if (first < 0x80) return first;
  const auto next = [&] { return cursor.read<std::uint8_t>() & 0x3f; };
  if (first < 0xe0) return static_cast<char16_t>((first & 0x1f) << 6 | next());
  const int high = (first & 0x0f) << 12 | next() << 6;
  return static_cast<char16_t>(high | next());
}

void writeUnit(Writer& writer, char16_t unit) {
  const auto put = [&](int byte) { writer.write(static_cast<std::uint8_t>(byte)); };
  if (unit < 0x80) return put(unit);
  if (unit < 0x800) {
    put(0xc0 | unit >> 6);
  } else {
    put(0xe0 | unit >> 12);
    put(0x80 | (unit >> 6 & 0x3f));
  }
  put(0x80 | (unit & 0x3f));
}

}  // namespace

// A file ends with the table of forward references, the table's offset, and the offset of that offset.
Reader::Reader(Bytes file) : Cursor(file, kSubject), file_(file) {
  const std::size_t trailer = file.size() - 2 * sizeof(std::uint32_t);
  const auto table = seek(trailer).read<std::uint32_t>();
  if (read<std::uint32_t>() != trailer) {
    throw Error("the .gcdump file is cut short: its trailer is missing. Copy or collect it again");
  }
  seek(table);
  forwardReferences_ = take(readCount(sizeof(std::uint32_t)) * sizeof(std::uint32_t));
  seek(kSignature.size());
}

std::string Reader::readString() {
  const auto length = read<std::int32_t>();
  std::u16string units;
  for (std::int32_t index = 0; index < length; ++index) units += readUnit(*this);
  return toUtf8(std::move(units));
}

std::size_t Reader::readCount(std::size_t itemSize) {
  const auto count = read<std::uint32_t>();
  if (count > remaining() / itemSize) fail("claims more items than it can hold");
  return count;
}

std::uint32_t Reader::readForwardReference() {
  const std::uint64_t index = read<std::uint32_t>();
  return Cursor(forwardReferences_, kSubject).seek(index * sizeof(std::uint32_t)).read<std::uint32_t>();
}

bool Reader::accept(Tag tag) {
  if (remaining() == 0 || file_[offset()] != std::byte{raw(tag)}) return false;
  take(1);
  return true;
}

std::optional<ClassInfo> Reader::beginObject(std::string_view className) {
  if (accept(Tag::Null)) return std::nullopt;
  if (!accept(Tag::BeginObject) && !accept(Tag::BeginPrivateObject))
    fail("lacks its " + std::string(className));
  ClassInfo info;
  if (accept(Tag::ObjectReference)) {
    const auto definition = read<std::uint32_t>();
    const std::size_t resume = offset();
    seek(definition);
    info = readClass();
    seek(resume);
  } else {
    info = readClass();
  }
  // Some writers add the assembly after a comma.
  if (info.name.substr(0, info.name.find(',')) != className) fail("lacks its " + std::string(className));
  return info;
}

// A class is itself an object, whose own class is null.
ClassInfo Reader::readClass() {
  const bool begins = accept(Tag::BeginObject) || accept(Tag::BeginPrivateObject);
  if (!begins || !accept(Tag::Null)) fail("has a damaged class record");
  ClassInfo info;
  info.version = read<std::int32_t>();
  info.minimumReaderVersion = read<std::int32_t>();
  constexpr std::uint32_t kMaxClassName = 500;
  if (Cursor(*this).read<std::uint32_t>() > kMaxClassName) fail("has a damaged class record");
  info.name = readString();
  endObject();
  return info;
}

void Reader::endObject() {
  if (!accept(Tag::EndObject)) fail("has a record that is damaged or of a newer version");
}

void Writer::writeString(std::string_view text) {
  const std::u16string units = toUtf16(text);
  write(static_cast<std::int32_t>(units.size()));
  for (const char16_t unit : units) writeUnit(*this, unit);
}

void Writer::beginObject(const ClassInfo& info) {
  write(Tag::BeginObject);
  write(Tag::BeginObject);
  write(Tag::Null);
  write(info.version);
  write(info.minimumReaderVersion);
  writeString(info.name);
  endObject();
}

void Writer::writeSkippableNull() {
  write(Tag::SkipRegion);
  write(static_cast<std::int32_t>(forwardReferences_.size()));
  write(Tag::Null);
  forwardReferences_.push_back(offset());
}

Bytes Writer::finish() {
  endObject();
  const std::uint32_t table = offset();
  write(static_cast<std::int32_t>(forwardReferences_.size()));
  append(std::as_bytes(std::span(forwardReferences_)));
  const std::uint32_t trailer = offset();
  write(table);
  write(trailer);
  return bytes_.span();
}

std::uint32_t Writer::offset() const {
  checkFileSize(bytes_.size());
  return static_cast<std::uint32_t>(bytes_.size());
}

void writeVarint(Column<std::byte>& output, std::int32_t value) {
  int shift = 0;
  while (shift < 28 && (value >> shift < -64 || value >> shift > 63)) shift += 7;
  for (; shift > 0; shift -= 7) output.add(static_cast<std::byte>(value >> shift | 0x80));
  output.add(static_cast<std::byte>(value & 0x7f));
}

void checkFileSize(std::size_t size) {
  if (size > std::numeric_limits<std::int32_t>::max()) {
    throw Error("the heap is too large for a .gcdump file, which holds 2 GB at most. Write a .dump instead");
  }
}

}  // namespace gcdump::perfview
