// What /proc says of a process. A process that has gone, or is not ours to see, reads as empty.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace gcdump {

/// For files that do not know their size. Empty where it cannot be read.
std::string readKernelFile(const std::string& path);

/// The names in a folder, without "." and "..".
std::vector<std::string> namesIn(const std::string& folder);

/// The parts between separators, without empty ones.
std::vector<std::string> splitText(std::string_view text, char separator);

/// The number that `text` starts with, after any blanks; else 0.
std::uint64_t leadingNumber(std::string_view text, int base = 10);

/// What follows `key` on the line that starts with it, or nothing.
std::string_view lineAfter(std::string_view text, std::string_view key);

/// The figure on a line like "VmRSS:  1200 kB", in bytes. 0 if there is no such line.
std::uint64_t kilobytesAfter(std::string_view text, std::string_view key);

/// A line of /proc/PID/maps.
struct Mapping {
  std::uint64_t start = 0;
  std::uint64_t end = 0;
  std::string permissions;  ///< Such as "r-xp".
  std::string name;         ///< A path, one in brackets such as "[vdso]", or empty.
};

std::string fileNameOf(const std::string& path);

/// The names of the copy of a process that a recorder forks for a snapshot, and of that copy's parent.
inline constexpr const char* kSnapshotChildName = "gcdump-child";
inline constexpr const char* kSnapshotKeeperName = "gcdump-keeper";

class ProcessView {
 public:
  /// The calling process.
  ProcessView() = default;
  explicit ProcessView(std::uint32_t pid) : folder_("/proc/" + std::to_string(pid)) {}

  bool exists() const;
  /// Whether the caller is allowed to look into it.
  bool isVisible() const;
  /// Whether it has let go of its memory, and is on its way out or waits for its parent.
  bool isExiting() const;
  /// Whether it is a snapshot's child or keeper.
  bool isSnapshotChild() const;
  /// Whether it is one of the SDK's own programs. Those inherit the recorder's variables from `dotnet run` or
  /// `dotnet test`, and are left unrecorded.
  bool isSdkTool() const;
  std::vector<std::string> arguments() const;
  /// As it was when the process started.
  std::string variable(std::string_view name) const;
  std::vector<Mapping> mappings() const;
  bool hasLoaded(std::string_view library) const;
  /// The pid that the process knows itself by, in its own container.
  std::uint32_t innerPid() const;
  std::uint64_t residentBytes() const;
  /// In clock ticks since the machine started.
  std::uint64_t startTicks() const;
  /// Since the Unix epoch.
  std::int64_t startTimeMs() const;
  /// The way to one of its absolute paths from outside its container.
  std::string reach(const std::string& path) const { return folder_ + "/root" + path; }

 private:
  std::string folder_ = "/proc/self";
};

/// "App" for `dotnet App.dll` and for `./App`, and "dotnet" for the SDK's commands.
std::string programNamedBy(const std::vector<std::string>& arguments);

}  // namespace gcdump
