#include "dumpfmt/control/procfs.hpp"

#include <dirent.h>
#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <charconv>

#include "dumpfmt/base/file.hpp"

namespace gcdump {

std::string readKernelFile(const std::string& path) {
  const Descriptor file(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
  std::string text;
  std::array<char, 4096> block;
  for (ssize_t size = 0; (size = TEMP_FAILURE_RETRY(::read(file.get(), block.data(), block.size()))) > 0;) {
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
  return readKernelFile(folder_ + "/comm").starts_with(kSnapshotChildName);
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

bool ProcessView::hasLoaded(std::string_view library) const {
  return readKernelFile(folder_ + "/maps").find("/" + std::string(library)) != std::string::npos;
}

std::uint32_t ProcessView::innerPid() const {
  const std::string status = readKernelFile(folder_ + "/status");
  const auto pids = splitText(lineAfter(status, "NSpid:"), '\t');
  return leadingNumber(pids.empty() ? lineAfter(status, "Pid:") : pids.back());
}

std::uint64_t ProcessView::residentBytes() const {
  return leadingNumber(lineAfter(readKernelFile(folder_ + "/status"), "VmRSS:")) * 1024;
}

std::string programNamedBy(const std::vector<std::string>& arguments) {
  if (arguments.empty()) return {};
  std::string host = fileNameOf(arguments[0]);
  if (host != "dotnet") return host;
  std::size_t index = arguments.size() > 1 && arguments[1] == "exec" ? 2 : 1;
  // Each of the host's own options has a value.
  while (index < arguments.size() && arguments[index].starts_with("--")) index += 2;
  const std::string assembly = index < arguments.size() ? fileNameOf(arguments[index]) : "";
  const bool isAssembly = assembly.ends_with(".dll") || assembly.ends_with(".exe");
  return isAssembly ? assembly.substr(0, assembly.size() - 4) : host;
}

}  // namespace gcdump
