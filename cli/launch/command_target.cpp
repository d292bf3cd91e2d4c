// What can be told of the program that a command will start.
#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>

#include "cli/launch/launch.hpp"
#include "cli/launch/recorder_files.hpp"
#include "dumpfmt/base/error.hpp"
#include "dumpfmt/base/file.hpp"
#include "dumpfmt/clr/versions.hpp"
#include "dumpfmt/os/procfs.hpp"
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

/// The newest version of .NET that a `dotnet` program has beside it, or 0.
int newestRuntimeOf(const std::filesystem::path& program) {
  std::uint64_t newest = 0;
  if (program.filename() != "dotnet") return 0;
  for (const std::string& version : namesIn(program.parent_path() / "shared/Microsoft.NETCore.App"))
    newest = std::max(newest, leadingNumber(version));
  return static_cast<int>(newest);
}

}  // namespace

std::string recorderForCommand(const std::vector<std::string>& command) {
  const std::filesystem::path program = fileOfProgram(command.at(0));
  if (!is_regular_file(program)) return recorderLibrary();
  const auto file = MappedFile::open(program);
  if (hasSection(file->bytes(), "__managedcode")) {
    throw Error(command[0] +
                " is compiled with Native AOT, whose runtime loads no recorder. Build it without PublishAot "
                "to look for a leak.");
  }
  if (const int newest = newestRuntimeOf(program); newest != 0 && newest < kOldestRecordableMajor) {
    throw Error(
        fmt::format("the recorder needs .NET {} or later, and {} has only .NET {}. Take a .gcdump with "
                    "`dotnet-gcdump collect`, which gcdump can read.",
                    kOldestRecordableMajor, command[0], newest));
  }
  return recorderLibrary(platformNameOf(targetOfProgram(file->bytes())));
}

}  // namespace gcdump
