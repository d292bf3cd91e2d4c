// Between .NET's text and ours. What the other side cannot hold becomes U+FFFD.
#pragma once

#include <string>
#include <string_view>

namespace gcdump {

std::string toUtf8(std::u16string units);
std::u16string toUtf16(std::string_view text);

}  // namespace gcdump
