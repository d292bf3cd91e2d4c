// Results go to stdout; warnings and progress go to stderr, progress only on a terminal.
#pragma once

#include <string_view>

namespace gcdump {

void printResult(std::string_view text);

/// One line on stderr. Control characters in `text` are made harmless.
void printNote(std::string_view text);
void printWarning(std::string_view text);
void printError(std::string_view text);

/// Shows what is being worked on, until anything else is printed. Quick commands show nothing.
void showProgress(std::string_view activity);

/// Whether stdout is a terminal that wants colour.
bool stdoutTakesColour();

}  // namespace gcdump
