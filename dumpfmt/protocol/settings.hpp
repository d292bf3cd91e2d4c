// What a recorder is told through its process's environment.
#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <string>
#include <utility>
#include <vector>

namespace gcdump {

inline constexpr const char* kRecorderLibrary = "libgcdump_gc.so";
inline constexpr const char* kEnginesLibrary = "libgcdump_engines.so";
/// The runtime's own collector as a library, which ships beside libcoreclr.so.
inline constexpr const char* kStockLibrary = "libclrgcexp.so";
inline constexpr const char* kCollectorVariable = "DOTNET_GCPath";
/// Where `gcdump run` moves what kCollectorVariable named before.
inline constexpr const char* kOwnCollectorVariable = "GCDUMP_GC_PATH";
/// For runtimes that load no collector: a list of "PATH={ID};", and its switch.
inline constexpr const char* kProfilersVariable = "CORECLR_NOTIFICATION_PROFILERS";
inline constexpr const char* kProfilersSwitch = "CORECLR_ENABLE_NOTIFICATION_PROFILERS";
inline constexpr const char* kSocketFolderVariable = "GCDUMP_SOCKET_DIR";
inline constexpr const char* kStockEngine = "stock";

/// Names and values of variables. An empty value means that the variable is to be unset.
using Environment = std::vector<std::pair<std::string, std::string>>;
/// Gives a variable's value, or nothing.
using VariableLookup = std::function<std::string(const char* name)>;

std::string ownVariable(const char* name);

struct RecorderSettings {
  static constexpr std::uint64_t kDefaultKeep = 10;

  std::string engine = kStockEngine;
  bool printsStats = false;
  bool verifiesHeap = false;
  std::uint64_t stressBytes = 0;

  // Automatic dumps. Zero turns a trigger off.
  std::chrono::milliseconds every{};
  std::uint64_t whenHeapBytes = 0;
  std::uint64_t whenMemoryPercent = 0;
  bool atExit = false;
  bool atOutOfMemory = true;
  /// Whether the timer and the heap's size may pause the program throughout, as the other triggers may.
  bool mayPause = false;
  std::uint64_t keep = kDefaultKeep;
  std::string outputFolder;

  std::string socketFolder;
  bool samplesMalloc = true;

  /// Whether any was asked for, beyond the default one.
  bool hasTriggers() const {
    return every.count() != 0 || whenHeapBytes != 0 || whenMemoryPercent != 0 || atExit;
  }

  /// Every variable, so that none is inherited by accident. Defaults are unset.
  Environment toEnvironment() const;
  /// Throws for a value that makes no sense.
  static RecorderSettings from(const VariableLookup& variable);
};

/// Where a process with these variables has its socket, or looks for others'.
std::string socketFolderOf(const VariableLookup& variable);

/// "App-20250131-235959.123-4711.dump", in UTC, so that a program's dumps sort by age.
std::string newDumpName(const std::string& program, std::uint32_t pid);

}  // namespace gcdump
