#include "cli/framework/installation.hpp"

#include <filesystem>

#include "dumpfmt/base/error.hpp"

namespace gcdump {

namespace {

std::filesystem::path installationPrefix() {
  return std::filesystem::path(programPath()).parent_path().parent_path();
}

}  // namespace

bool isDotnetTool() {
  return exists(installationPrefix() / "DotnetToolSettings.xml");
}

std::string programPath() {
  return std::filesystem::read_symlink("/proc/self/exe");
}

std::string installedFile(const std::string& name) {
  const auto file = installationPrefix() / "lib/gcdump" / name;
  if (!exists(file)) throw Error(file.string() + " is missing from this installation of gcdump");
  return file;
}

}  // namespace gcdump
