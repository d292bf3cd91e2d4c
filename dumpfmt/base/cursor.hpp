// Bounds-checked reading of untrusted little-endian bytes.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>

#include "dumpfmt/base/error.hpp"

namespace gcdump {

using Bytes = std::span<const std::byte>;

inline std::string_view asText(Bytes bytes) {
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

inline Bytes asBytes(std::string_view text) {
  return std::as_bytes(std::span(text));
}

/// Every read past the end throws an Error that names `subject` and the offset.
class Cursor {
 public:
  /// `subject` must outlive the cursor; it is usually a literal.
  Cursor(Bytes bytes, std::string_view subject) : bytes_(bytes), subject_(subject) {}

  template <class T>
  T read() {
    static_assert(std::is_trivially_copyable_v<T>);
    T value;
    std::memcpy(&value, take(sizeof(T)).data(), sizeof(T));
    return value;
  }

  Bytes take(std::uint64_t size) {
    if (size > remaining()) fail("ends too early");
    offset_ += size;
    return bytes_.subspan(offset_ - size, size);
  }

  Cursor& seek(std::uint64_t offset) {
    if (offset > bytes_.size()) fail("points past its end");
    offset_ = offset;
    return *this;
  }

  std::size_t offset() const { return offset_; }
  std::size_t remaining() const { return bytes_.size() - offset_; }

  [[noreturn]] void fail(std::string_view problem) const {
    throw Error(std::string(subject_) + " " + std::string(problem) + " (at offset " +
                std::to_string(offset_) + ")");
  }

 private:
  Bytes bytes_;
  std::string_view subject_;
  std::size_t offset_ = 0;
};

}  // namespace gcdump
