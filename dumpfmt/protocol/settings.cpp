#include "dumpfmt/protocol/settings.hpp"

#include <algorithm>
#include <array>
#include <cctype>
#include <cstdlib>
#include <ctime>

#include "dumpfmt/protocol/quantities.hpp"

namespace gcdump {
namespace {

constexpr const char* kEngineVariable = "GCDUMP_ENGINE";
constexpr const char* kStatsVariable = "GCDUMP_STATS";
constexpr const char* kVerifyHeapVariable = "GCDUMP_VERIFY_HEAP";
constexpr const char* kStressVariable = "GCDUMP_STRESS";
constexpr const char* kEveryVariable = "GCDUMP_EVERY";
constexpr const char* kWhenHeapVariable = "GCDUMP_WHEN_HEAP";
constexpr const char* kWhenMemoryVariable = "GCDUMP_WHEN_MEMORY";
constexpr const char* kOutOfMemoryVariable = "GCDUMP_OOM_DUMP";
constexpr const char* kPauseVariable = "GCDUMP_PAUSE";
constexpr const char* kAtExitVariable = "GCDUMP_AT_EXIT";
constexpr const char* kKeepVariable = "GCDUMP_KEEP";
constexpr const char* kOutputVariable = "GCDUMP_OUTPUT_DIR";
constexpr const char* kMallocVariable = "GCDUMP_MALLOC_SAMPLES";

std::string unlessDefault(std::uint64_t number, std::uint64_t usual = 0, const char* unit = "") {
  return number == usual ? "" : std::to_string(number) + unit;
}

}  // namespace

std::string ownVariable(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

Environment RecorderSettings::toEnvironment() const {
  const auto interval = every.count();
  return {
      {kEngineVariable, engine == kStockEngine ? "" : engine},
      {kStatsVariable, unlessDefault(printsStats)},
      {kVerifyHeapVariable, unlessDefault(verifiesHeap)},
      {kStressVariable, unlessDefault(stressBytes)},
      {kEveryVariable,
       interval % 1000 == 0 ? unlessDefault(interval / 1000, 0, "s") : unlessDefault(interval, 0, "ms")},
      {kWhenHeapVariable, unlessDefault(whenHeapBytes)},
      {kWhenMemoryVariable, unlessDefault(whenMemoryPercent)},
      {kAtExitVariable, unlessDefault(atExit)},
      {kOutOfMemoryVariable, unlessDefault(atOutOfMemory, 1)},
      {kPauseVariable, unlessDefault(mayPause)},
      {kKeepVariable, unlessDefault(keep, kDefaultKeep)},
      {kOutputVariable, outputFolder},
      {kMallocVariable, unlessDefault(samplesMalloc, 1)},
      {kSocketFolderVariable, socketFolder.empty() ? ownVariable(kSocketFolderVariable) : socketFolder},
  };
}

RecorderSettings RecorderSettings::from(const VariableLookup& variable) {
  const auto read = [&](const char* name, auto& value, auto parse) {
    if (const std::string text = variable(name); !text.empty()) value = parse(text, name);
  };
  const auto asIs = [](const std::string& text, const char*) { return text; };

  RecorderSettings settings;
  read(kEngineVariable, settings.engine, parseEngine);
  read(kStatsVariable, settings.printsStats, parseFlag);
  read(kVerifyHeapVariable, settings.verifiesHeap, parseFlag);
  read(kStressVariable, settings.stressBytes, parseSize);
  read(kEveryVariable, settings.every, parseDuration);
  read(kWhenHeapVariable, settings.whenHeapBytes, parseSize);
  read(kWhenMemoryVariable, settings.whenMemoryPercent, parsePercent);
  read(kAtExitVariable, settings.atExit, parseFlag);
  read(kOutOfMemoryVariable, settings.atOutOfMemory, parseFlag);
  read(kPauseVariable, settings.mayPause, parseFlag);
  read(kKeepVariable, settings.keep, parseCount);
  read(kOutputVariable, settings.outputFolder, asIs);
  read(kMallocVariable, settings.samplesMalloc, parseFlag);
  read(kSocketFolderVariable, settings.socketFolder, asIs);
  return settings;
}

std::string socketFolderOf(const VariableLookup& variable) {
  for (const char* name : {kSocketFolderVariable, "TMPDIR"}) {
    if (std::string folder = variable(name); !folder.empty()) return folder;
  }
  return "/tmp";
}

std::string newDumpName(const std::string& program, std::uint32_t pid) {
  constexpr std::size_t kMaxProgramLength = 100;
  std::string name = program.substr(0, kMaxProgramLength);
  // Another process chose this text, and the name must neither leave the folder nor hide in it.
  std::ranges::replace_if(
      name, [](unsigned char letter) { return std::isalnum(letter) == 0 && letter != '.'; }, '_');
  if (name.empty() || name.front() == '.') name.insert(0, "dotnet");

  timespec now{};
  clock_gettime(CLOCK_REALTIME, &now);
  std::tm parts{};
  std::array<char, 32> date{};
  std::strftime(date.data(), date.size(), "-%Y%m%d-%H%M%S.", gmtime_r(&now.tv_sec, &parts));
  const std::string milliseconds = std::to_string(1000 + now.tv_nsec / 1'000'000).substr(1);
  return name + date.data() + milliseconds + "-" + std::to_string(pid) + ".dump";
}

}  // namespace gcdump
