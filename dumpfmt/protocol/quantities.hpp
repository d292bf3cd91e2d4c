// Durations, sizes and words as people type them. `subject` names the option or variable in errors.
#pragma once

#include <chrono>
#include <cstdint>
#include <string>
#include <string_view>

namespace gcdump {

/// "500ms", "30s", "1.5m", "2h". A bare number is seconds. Never zero.
std::chrono::milliseconds parseDuration(std::string_view text, std::string_view subject);

/// "2GB", "512 MiB", "1.5g". A kB is 1,000 bytes and a KiB 1,024. Never zero.
std::uint64_t parseSize(std::string_view text, std::string_view subject);

/// "80%" or "80": a whole number from 1 to 99.
std::uint64_t parsePercent(std::string_view text, std::string_view subject);

/// A whole number above zero.
std::uint64_t parseCount(std::string_view text, std::string_view subject);

/// "1", "true", "yes" or "on", and their opposites.
bool parseFlag(std::string_view text, std::string_view subject);

/// "stock", "generational" or "zero".
std::string parseEngine(std::string_view text, std::string_view subject);

}  // namespace gcdump
