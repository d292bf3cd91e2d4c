#include "dumpfmt/base/ids.hpp"

#include <array>
#include <charconv>

namespace gcdump {

std::string toHex(std::uint64_t value) {
  std::array<char, 16> digits{};
  return {digits.data(), std::to_chars(digits.data(), digits.data() + digits.size(), value, 16).ptr};
}

}  // namespace gcdump
