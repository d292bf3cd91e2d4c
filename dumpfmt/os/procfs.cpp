#include "dumpfmt/os/procfs.hpp"

#include <dirent.h>
#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <charconv>

#include "dumpfmt/base/file.hpp"
#include "dumpfmt/base/interruption.hpp"

namespace gcdump {
namespace {

bool isAssembly(const std::string& path) {
  return path.ends_with(".dll") || path.ends_with(".exe");
}

/// The assembly that `dotnet` is told to run, or else the first argument.
std::string entryFileIn(const std::vector<std::string>& arguments) {
  if (arguments.empty()) return {};
  if (fileNameOf(arguments[0]) != "dotnet") return arguments[0];
  std::size_t index = arguments.size() > 1 && arguments[1] == "exec" ? 2 : 1;
  // Each of the host's own options has a value.
  while (index < arguments.size() && arguments[index].starts_with("--")) index += 2;
  return arguments[index < arguments.size() && isAssembly(arguments[index]) ? index : 0];
}

}  // namespace

std::string readKernelFile(const std::string& path) {
  const Descriptor file(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
  std::string text;
  std::array<char, 4096> block;
  for (ssize_t size = 0;
       (size = uninterrupted([&] { return ::read(file.get(), block.data(), block.size()); })) > 0;) {
    text.append(block.data(), size);
  }
  return text;
}

std::vector<std::string> namesIn(const std::string& folder) {
  const std::unique_ptr<DIR, int (*)(DIR*)> listing(opendir(folder.c_str()), closedir);
  std::vector<std::string> names;
  while (const dirent* entry = listing ? readdir(listing.get()) : nullptr) {
    const std::string_view name = entry->d_name;
    if (name != "." && name != "..") names.emplace_back(name);
  }
  return names;
}

std::vector<std::string> splitText(std::string_view text, char separator) {
  std::vector<std::string> parts;
  for (std::size_t start = 0; start < text.size();) {
    const std::size_t end = std::min(text.find(separator, start), text.size());
    if (end > start) parts.emplace_back(text.substr(start, end - start));
    start = end + 1;
  }
  return parts;
}

std::uint64_t leadingNumber(std::string_view text, int base) {
  text.remove_prefix(std::min(text.find_first_not_of(" \t"), text.size()));
  std::uint64_t number = 0;
  std::from_chars(text.data(), text.data() + text.size(), number, base);
  return number;
}

std::string_view lineAfter(std::string_view text, std::string_view key) {
  for (auto found = text.find(key); found != std::string_view::npos; found = text.find(key, found + 1)) {
    if (found != 0 && text[found - 1] != '\n') continue;
    text.remove_prefix(found + key.size());
    return text.substr(0, text.find('\n'));
  }
  return {};
}

std::uint64_t kilobytesAfter(std::string_view text, std::string_view key) {
  return leadingNumber(lineAfter(text, key)) * 1024;
}

std::string fileNameOf(const std::string& path) {
  return path.substr(path.rfind('/') + 1);
}

bool ProcessView::exists() const {
  return access(folder_.c_str(), F_OK) == 0;
}

bool ProcessView::isVisible() const {
  return access(reach("/").c_str(), F_OK) == 0;
}

bool ProcessView::isSnapshotChild() const {
  const std::string name = readKernelFile(folder_ + "/comm");
  return name.starts_with(kSnapshotChildName) || name.starts_with(kSnapshotKeeperName);
}

bool ProcessView::isExiting() const {
  // Anyone may read this file, and it has sizes for as long as there is an address space.
  const std::string status = readKernelFile(folder_ + "/status");
  return lineAfter(status, "VmSize:").empty() && leadingNumber(lineAfter(status, "Kthread:")) == 0;
}

bool ProcessView::isSdkTool() const {
  // These are also started from elsewhere: through PATH, or out of a package.
  constexpr std::array kTools = {"dotnet", "MSBuild", "VBCSCompiler",   "csc",
                                 "vbc",    "rzc",     "vstest.console", "datacollector"};
  const std::vector<std::string> words = arguments();
  const std::string program = programNamedBy(words);
  if (std::ranges::find(kTools, program) != kTools.end()) return true;
  // These lie in the SDK, but run the user's code.
  if (program == "testhost" || program == "fsi") return false;
  constexpr std::string_view kSdks = "/sdk/";
  const std::string file = entryFileIn(words);
  const std::size_t sdks = file.rfind(kSdks);
  const std::size_t end = sdks == std::string::npos ? sdks : file.find('/', sdks + kSdks.size());
  return end != std::string::npos && access(reach(file.substr(0, end) + "/dotnet.dll").c_str(), F_OK) == 0;
}

std::vector<std::string> ProcessView::arguments() const {
  return splitText(readKernelFile(folder_ + "/cmdline"), '\0');
}

std::string ProcessView::variable(std::string_view name) const {
  const std::string prefix = std::string(name) + "=";
  for (const std::string& entry : splitText(readKernelFile(folder_ + "/environ"), '\0')) {
    if (entry.starts_with(prefix)) return entry.substr(prefix.size());
  }
  return {};
}

std::vector<Mapping> ProcessView::mappings() const {
  std::vector<Mapping> mappings;
  for (const std::string& line : splitText(readKernelFile(folder_ + "/maps"), '\n')) {
    // start-end permissions offset device inode name
    const std::string_view text = line;
    mappings.push_back({leadingNumber(text, 16), leadingNumber(text.substr(text.find('-') + 1), 16),
                        line.substr(line.find(' ') + 1, 4),
                        line.substr(std::min(line.find_first_of("/["), line.size()))});
  }
  return mappings;
}

bool ProcessView::hasLoaded(std::string_view library) const {
  return readKernelFile(folder_ + "/maps").find("/" + std::string(library)) != std::string::npos;
}

std::uint32_t ProcessView::innerPid() const {
  const std::string status = readKernelFile(folder_ + "/status");
  const auto pids = splitText(lineAfter(status, "NSpid:"), '\t');
  return leadingNumber(pids.empty() ? lineAfter(status, "Pid:") : pids.back());
}

std::uint64_t ProcessView::startTicks() const {
  // The 22nd field, counting the name in parentheses as one.
  constexpr std::size_t kFieldAfterName = 19;
  const std::string stat = readKernelFile(folder_ + "/stat");
  const auto fields = splitText(std::string_view(stat).substr(stat.rfind(')') + 1), ' ');
  return fields.size() > kFieldAfterName ? leadingNumber(fields[kFieldAfterName]) : 0;
}

std::int64_t ProcessView::startTimeMs() const {
  static const std::uint64_t kBootSeconds = leadingNumber(lineAfter(readKernelFile("/proc/stat"), "btime"));
  return static_cast<std::int64_t>(kBootSeconds * 1000 + startTicks() * 1000 / sysconf(_SC_CLK_TCK));
}

std::uint64_t ProcessView::residentBytes() const {
  return kilobytesAfter(readKernelFile(folder_ + "/status"), "VmRSS:");
}

std::string programNamedBy(const std::vector<std::string>& arguments) {
  const std::string file = entryFileIn(arguments);
  const std::string name = fileNameOf(file);
  return isAssembly(file) && file != arguments[0] ? name.substr(0, name.rfind('.')) : name;
}

}  // namespace gcdump
