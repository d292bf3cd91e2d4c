#include "dumpfmt/base/utf16.hpp"

#include <utf8cpp/utf8/checked.h>

namespace gcdump {

std::string toUtf8(std::u16string units) {
  // A .NET string may hold half a surrogate pair, which the library refuses.
  for (std::size_t index = 0; index < units.size(); ++index) {
    if (utf8::internal::is_lead_surrogate(units[index]) &&
        utf8::internal::is_trail_surrogate(units[index + 1])) {
      ++index;
    } else if (utf8::internal::is_surrogate(units[index])) {
      units[index] = u'\ufffd';
    }
  }
  std::string text;
  utf8::utf16to8(units.begin(), units.end(), std::back_inserter(text));
  return text;
}

std::u16string toUtf16(std::string_view text) {
  std::string valid;
  utf8::replace_invalid(text.begin(), text.end(), std::back_inserter(valid));
  std::u16string units;
  utf8::utf8to16(valid.begin(), valid.end(), std::back_inserter(units));
  return units;
}

}  // namespace gcdump
