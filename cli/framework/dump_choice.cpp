#include "cli/framework/dump_choice.hpp"

#include <algorithm>
#include <filesystem>

#include "dumpfmt/sources/open_snapshot.hpp"
#include "dumpfmt/sources/packed/unpacking.hpp"

namespace gcdump {
namespace {

/// Names, the oldest file first.
std::vector<std::string> dumpsIn(const std::string& folder) {
  std::vector<std::pair<std::filesystem::file_time_type, std::string>> found;
  for (const auto& entry : std::filesystem::directory_iterator(folder)) {
    std::error_code ignored;
    if (entry.is_regular_file(ignored) && isDumpFile(entry.path()))
      found.emplace_back(entry.last_write_time(), entry.path().filename());
  }
  std::ranges::sort(found);
  std::vector<std::string> names;
  names.reserve(found.size());
  for (auto& [time, name] : found) names.push_back(std::move(name));
  return names;
}

}  // namespace

bool isDumpFile(const std::string& path) {
  try {
    const auto file = MappedFile::open(path);
    return startsLikeDump(file->bytes()) || holdsPackedDump(file->bytes(), startsLikeDump);
  } catch (const Error&) {
    return false;
  }
}

std::vector<std::string> dumpsAmong(const std::vector<std::string>& paths) {
  std::vector<std::string> dumps;
  for (const std::string& path : paths) {
    if (isStream(path) || !std::filesystem::is_directory(path)) {
      dumps.push_back(path);
      continue;
    }
    const std::vector<std::string> found = dumpsIn(path);
    if (found.empty()) throw Error(path + " is a folder without dumps");
    for (const std::string& name : found) dumps.push_back(std::filesystem::path(path) / name);
  }
  return dumps;
}

std::vector<std::string> dumpsInCurrentFolder() {
  std::vector<std::string> names = dumpsIn(".");
  std::ranges::reverse(names);
  return names;
}

}  // namespace gcdump
