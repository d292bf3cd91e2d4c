#include "cli/framework/console.hpp"

#include <unistd.h>

#include <atomic>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <string>

#include "analyzer/text/escape.hpp"
#include "dumpfmt/base/file.hpp"

namespace gcdump {
namespace {

constexpr auto kQuietStart = std::chrono::milliseconds(200);
const auto kProgramStart = std::chrono::steady_clock::now();
std::atomic<bool> isProgressShown = false;

bool isCapableTerminal(int descriptor) {
  const char* terminal = std::getenv("TERM");
  return isatty(descriptor) != 0 && terminal != nullptr && std::string_view(terminal) != "dumb";
}

void clearProgress() {
  if (isProgressShown.exchange(false)) std::fputs("\r\033[K", stderr);
}

void printLines(const char* prefix, std::string_view text) {
  clearProgress();
  std::fprintf(stderr, "%s%s\n", prefix, printableLines(text).c_str());
}

}  // namespace

void printResult(std::string_view text) {
  clearProgress();
  writeAll(STDOUT_FILENO, asBytes(text));
}

void printNote(std::string_view text) {
  printLines("", text);
}

void printWarning(std::string_view text) {
  printLines("warning: ", text);
}

void printError(std::string_view text) {
  printLines("gcdump: ", text);
}

void showProgress(std::string_view activity) {
  if (std::chrono::steady_clock::now() - kProgramStart < kQuietStart || !isCapableTerminal(STDERR_FILENO))
    return;
  std::fprintf(stderr, "\r\033[K%.76s...", printable(activity).c_str());
  isProgressShown = true;
}

bool stdoutTakesColour() {
  const char* refusal = std::getenv("NO_COLOR");
  return isCapableTerminal(STDOUT_FILENO) && (refusal == nullptr || *refusal == '\0');
}

}  // namespace gcdump
