#include <unistd.h>

#include <algorithm>
#include <filesystem>

#include "cli/launch/launch.hpp"
#include "dumpfmt/base/error.hpp"
#include "dumpfmt/os/procfs.hpp"
#include "dumpfmt/sources/core/runtime_search.hpp"
#include "dumpfmt/sources/image/elf.hpp"

namespace gcdump {
namespace {

bool isReadable(const std::string& path) {
  return access(path.c_str(), R_OK) == 0;
}

/// A program's real file, found as the shell would. Empty if there is none.
std::filesystem::path fileOfProgram(const std::string& program) {
  std::vector<std::string> candidates;
  if (program.find('/') != std::string::npos) {
    candidates = {program};
  } else {
    for (const std::string& folder : splitText(ownVariable("PATH"), ':'))
      candidates.push_back(std::filesystem::path(folder) / program);
  }
  const auto found = std::ranges::find_if(candidates, isReadable);
  return found == candidates.end() ? "" : std::filesystem::canonical(*found);
}

bool isNativeAot(const std::filesystem::path& program) {
  return is_regular_file(program) && hasSection(MappedFile::open(program)->bytes(), "__managedcode");
}

std::vector<std::string> runtimesUnder(const std::vector<std::string>& roots) {
  std::vector<std::string> folders;
  for (const std::string& root : roots) {
    const std::string framework = root + "/shared/Microsoft.NETCore.App/";
    for (const std::string& version : namesIn(framework)) folders.push_back(framework + version);
  }
  return folders;
}

std::vector<std::string> runtimesOfCommand(const std::vector<std::string>& command) {
  if (command.empty()) return {};
  const std::string folder = fileOfProgram(command[0]).parent_path();
  if (isReadable(folder + "/libcoreclr.so")) return {folder};
  return fileNameOf(command[0]) == "dotnet" ? runtimesUnder({folder}) : std::vector<std::string>{};
}

}  // namespace

void requireStockCollector(const std::vector<std::string>& command) {
  if (!command.empty() && isNativeAot(fileOfProgram(command[0]))) {
    throw Error(command[0] +
                " is compiled with Native AOT, whose runtime loads no recorder. Build it without PublishAot "
                "to look for a leak.");
  }
  std::vector<std::string> runtimes = runtimesOfCommand(command);
  if (runtimes.empty()) runtimes = runtimesUnder(dotnetInstallations());
  // A script may well start a program that brings its own runtime.
  if (runtimes.empty() && !command.empty()) return;
  const auto hasCollector = [](const std::string& folder) {
    return isReadable(folder + "/" + kStockLibrary);
  };
  if (std::ranges::any_of(runtimes, hasCollector)) return;
  throw Error(std::string("the recorder needs .NET 10 or later, whose collector it loads from ") +
              kStockLibrary + ", but " +
              (runtimes.empty() ? "no runtime is installed" : runtimes.back() + " has no such file") +
              ". `gcdump collect --pause` takes dumps without the recorder.");
}

}  // namespace gcdump
