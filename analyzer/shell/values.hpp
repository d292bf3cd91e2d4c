// Reads and words the values inside objects, for sources that have them.
#pragma once

#include <optional>
#include <string>

#include "analyzer/graph/heap.hpp"
#include "dumpfmt/metadata/signature.hpp"

namespace gcdump {

inline constexpr std::string_view kHowToGetValues =
    "a core has them, and so does a dump from `gcdump collect --values`";

template <class T>
std::optional<T> readValue(const ObjectValues& values, Address address) {
  const Bytes bytes = values.read(address, sizeof(T));
  return bytes.empty() ? std::nullopt : std::optional(Cursor(bytes, "a value").read<T>());
}

bool isReference(metadata::ElementType type);

/// A primitive or a pointer as C# would print it. Anything else is shown as its first bytes, of at most
/// `size`.
/// "?" where the bytes are not at hand.
std::string valueText(const ObjectValues& values, Address address, metadata::ElementType type,
                      std::uint64_t size);

/// The UTF-16 text of the string at `address`, or nothing where it is not at hand.
std::optional<Bytes> stringBytes(const ObjectValues& values, Address address, std::uint32_t length);

/// In double quotes, cut after `maxLength` characters.
std::string quotedText(Bytes utf16, std::size_t maxLength);

/// "7f12a4000028 Shop.Order". A string has the start of its text in place of its type, where that is at hand.
std::string objectSummary(const Heap& heap, ObjectId object);

}  // namespace gcdump
