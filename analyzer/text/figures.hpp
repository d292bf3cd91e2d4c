// Numbers as people read them.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

namespace gcdump {

/// "12,000"
std::string formatCount(std::uint64_t count);
/// "+10,000", "-3", "0"
std::string formatCountChange(std::int64_t change);
/// "512 B", "4.4 MB". A kB is 1,000 bytes.
std::string formatBytes(std::uint64_t bytes);
/// "+4.4 MB"
std::string formatBytesChange(std::int64_t change);
/// "350 ms", "12 s", "40 min", "3.5 h"
std::string formatDuration(std::uint64_t milliseconds);
/// "1 object", "12,000 objects"
std::string formatQuantity(std::uint64_t count, std::string_view noun);

constexpr std::int64_t changeBetween(std::uint64_t before, std::uint64_t after) {
  return static_cast<std::int64_t>(after - before);
}

/// Given a size for each dump: its growth, or in one dump the size itself.
constexpr std::int64_t growthOrSize(std::span<const std::uint64_t> sizes) {
  return changeBetween(sizes.size() > 1 ? sizes.front() : 0, sizes.back());
}

}  // namespace gcdump
