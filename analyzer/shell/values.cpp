#include "analyzer/shell/values.hpp"

#include <fmt/format.h>

#include "analyzer/shell/statistics.hpp"
#include "dumpfmt/base/utf16.hpp"

namespace gcdump {
namespace {

using metadata::ElementType;

constexpr std::uint64_t kStringTextOffset = 12;
constexpr std::uint64_t kMaxRawBytes = 32;
constexpr std::size_t kMaxPreviewLength = 60;

template <class T>
std::string numberText(const ObjectValues& values, Address address) {
  const std::optional<T> value = readValue<T>(values, address);
  return value ? fmt::format("{}", *value) : "?";
}

std::string rawText(Bytes bytes, bool isCut) {
  return fmt::format("{{{:02x}{}}}", fmt::join(bytes, " "), isCut ? " ..." : "");
}

std::string utf8Text(Bytes utf16) {
  std::u16string units(utf16.size() / 2, 0);
  std::ranges::copy(utf16, reinterpret_cast<std::byte*>(units.data()));
  return toUtf8(std::move(units));
}

}  // namespace

bool isReference(ElementType type) {
  return type == ElementType::Class || type == ElementType::String || type == ElementType::Object ||
         type == ElementType::Array || type == ElementType::Vector;
}

std::string valueText(const ObjectValues& values, Address address, ElementType type, std::uint64_t size) {
  if (values.read(address, 1).empty()) return "?";
  switch (type) {
    case ElementType::Boolean:
      return readValue<std::uint8_t>(values, address) != 0 ? "true" : "false";
    case ElementType::Char:
      return "'" + utf8Text(values.read(address, 2)) + "'";
    case ElementType::I1:
      return numberText<std::int8_t>(values, address);
    case ElementType::U1:
      return numberText<std::uint8_t>(values, address);
    case ElementType::I2:
      return numberText<std::int16_t>(values, address);
    case ElementType::U2:
      return numberText<std::uint16_t>(values, address);
    case ElementType::I4:
      return numberText<std::int32_t>(values, address);
    case ElementType::U4:
      return numberText<std::uint32_t>(values, address);
    case ElementType::I8:
      return numberText<std::int64_t>(values, address);
    case ElementType::U8:
      return numberText<std::uint64_t>(values, address);
    case ElementType::R4:
      return numberText<float>(values, address);
    case ElementType::R8:
      return numberText<double>(values, address);
    case ElementType::IntPtr:
    case ElementType::UIntPtr:
    case ElementType::Pointer:
    case ElementType::FunctionPointer:
      return "0x" + toHex(readValue<Address>(values, address).value_or(Address{}));
    default:
      return rawText(values.read(address, std::min(size, kMaxRawBytes)), size > kMaxRawBytes);
  }
}

std::optional<Bytes> stringBytes(const ObjectValues& values, Address address, std::uint32_t length) {
  const Bytes bytes = values.read(address, kStringTextOffset + std::uint64_t{2} * length);
  return bytes.empty() ? std::nullopt : std::optional(bytes.subspan(kStringTextOffset));
}

std::string quotedText(Bytes utf16, std::size_t maxLength) {
  const bool isCut = utf16.size() / 2 > maxLength;
  return fmt::format("\"{}\"{}", utf8Text(isCut ? utf16.first(2 * maxLength) : utf16), isCut ? "..." : "");
}

std::string objectSummary(const Heap& heap, ObjectId object) {
  const Snapshot& snapshot = heap.snapshot();
  const Address address = snapshot.addressOf(object);
  const Type& type = snapshot.typeOf(object);
  const auto text = type.kind == TypeKind::String
                        ? stringBytes(heap.values(), address, snapshot.objects.lengths[object])
                        : std::nullopt;
  return paddedHex(address) + " " + (text ? quotedText(*text, kMaxPreviewLength) : type.name);
}

}  // namespace gcdump
