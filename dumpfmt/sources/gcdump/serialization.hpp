// PerfView's FastSerialization, the container of a .gcdump file.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "dumpfmt/base/column.hpp"
#include "dumpfmt/base/cursor.hpp"

namespace gcdump::perfview {

inline constexpr std::string_view kSubject = "the .gcdump file";
inline constexpr std::string_view kSignature{"\x14\0\0\0!FastSerialization.1", 24};

enum class Tag : std::uint8_t {
  Null = 1,
  ObjectReference = 2,
  BeginObject = 4,
  BeginPrivateObject = 5,
  EndObject = 6,
  Byte = 8,
  SkipRegion = 12,
  String = 13,
};

/// A serialized object's class.
struct ClassInfo {
  std::string name;
  std::int32_t version = 0;
  std::int32_t minimumReaderVersion = 0;
};

class Reader : public Cursor {
 public:
  /// Starts after the signature. Throws if the file lacks the trailer that ends a whole one.
  explicit Reader(Bytes file);

  /// A null string reads as empty.
  std::string readString();
  /// The length of a list whose items each take at least `itemSize` bytes of the file.
  std::size_t readCount(std::size_t itemSize);
  /// Reads a forward reference, and returns the offset that it stands for.
  std::uint32_t readForwardReference();
  /// Consumes the next byte if it is that tag.
  bool accept(Tag tag);

  /// Enters an object of the named class, or passes a null and returns nothing.
  std::optional<ClassInfo> beginObject(std::string_view className);
  void endObject();

 private:
  ClassInfo readClass();

  Bytes file_;
  Bytes forwardReferences_;
};

/// Collects a whole file in memory.
class Writer {
 public:
  Writer() { append(asBytes(kSignature)); }

  template <class T>
  void write(T value) {
    append(std::as_bytes(std::span(&value, 1)));
  }
  void append(Bytes bytes) { bytes_.append(bytes); }
  void writeString(std::string_view text);
  void beginObject(const ClassInfo& info);
  void endObject() { write(Tag::EndObject); }
  /// An optional field whose value is a null object.
  void writeSkippableNull();
  /// Adds the trailer and returns the file.
  Bytes finish();

 private:
  std::uint32_t offset() const;

  Column<std::byte> bytes_;
  std::vector<std::uint32_t> forwardReferences_;
};

/// A signed number in groups of seven bits, the most significant first.
inline std::int32_t readVarint(Cursor& cursor) {
  auto byte = cursor.read<std::uint8_t>();
  auto value = static_cast<std::uint32_t>((byte & 0x3f) - (byte & 0x40));
  for (int groups = 1; (byte & 0x80) != 0; ++groups) {
    if (groups == 5) cursor.fail("has a number that is too long");
    byte = cursor.read<std::uint8_t>();
    value = value << 7 | (byte & 0x7f);
  }
  return static_cast<std::int32_t>(value);
}

void writeVarint(Column<std::byte>& output, std::int32_t value);

/// Throws if a file of that size cannot be addressed by the format's signed 32-bit offsets.
void checkFileSize(std::size_t size);

}  // namespace gcdump::perfview
