// Keeps text from a dump or a user from acting as anything but text.
#pragma once

#include <string>
#include <string_view>

namespace gcdump {

/// Valid UTF-8 on one line. Control characters, direction overrides and broken bytes become `\x1b` or
/// `\u202e`.
std::string printable(std::string_view text);
/// Like printable, but keeps line breaks.
std::string printableLines(std::string_view text);

/// One CSV field that no spreadsheet takes for a formula.
std::string csvField(std::string_view text);
/// Inline Markdown that shows as the text itself, in a table cell too.
std::string markdownText(std::string_view text);
/// A fenced block that `lines` cannot break out of.
std::string markdownBlock(std::string_view lines);
/// One word for a POSIX shell.
std::string shellWord(std::string_view text);

}  // namespace gcdump
