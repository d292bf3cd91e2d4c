#include "cli/framework/dump_choice.hpp"

#include <elf.h>

#include <algorithm>
#include <filesystem>

#include "dumpfmt/format/dump_file.hpp"

namespace gcdump {

bool isDumpFile(const std::string& path) {
  try {
    const auto file = MappedFile::open(path);
    const std::string_view start = asText(file->bytes()).substr(0, 32);
    if (start.starts_with(ELFMAG)) return Cursor(file->bytes(), path).read<Elf64_Ehdr>().e_type == ET_CORE;
    return looksLikeDump(file->bytes()) || start.find("!FastSerialization") != std::string_view::npos;
  } catch (const Error&) {
    return false;
  }
}

std::vector<std::string> dumpsInCurrentFolder() {
  std::vector<std::pair<std::filesystem::file_time_type, std::string>> found;
  for (const auto& entry : std::filesystem::directory_iterator(".")) {
    std::string name = entry.path().filename();
    std::error_code ignored;
    if (entry.is_regular_file(ignored) && isDumpFile(name))
      found.emplace_back(entry.last_write_time(), std::move(name));
  }
  std::ranges::sort(found, std::greater{});
  std::vector<std::string> names;
  names.reserve(found.size());
  for (auto& [time, name] : found) names.push_back(std::move(name));
  return names;
}

}  // namespace gcdump
