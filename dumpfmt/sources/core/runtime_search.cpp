#include "dumpfmt/sources/core/runtime_search.hpp"

#include <fmt/core.h>

#include <filesystem>

#include "dumpfmt/os/procfs.hpp"
#include "dumpfmt/protocol/settings.hpp"
#include "dumpfmt/sources/image/elf.hpp"

namespace gcdump {
namespace {

namespace fs = std::filesystem;
using Folders = std::vector<fs::path>;

constexpr std::string_view kDacLibrary = "libmscordaccore.so";
constexpr std::string_view kPackFolder = "microsoft.netcore.app.runtime.linux-x64";

Folders subfolders(const fs::path& folder) {
  Folders found;
  for (const std::string& name : namesIn(folder)) found.push_back(folder / name);
  return found;
}

/// The places where `root` would keep libcoreclr.so if it were a runtime's own folder, a dotnet installation,
/// a runtime pack, a NuGet package folder, or a folder of versions of one of those.
Folders libraryFoldersUnder(const fs::path& root) {
  Folders versions = {root};
  for (const fs::path& parent : {root, root / "shared/Microsoft.NETCore.App", root / kPackFolder}) {
    const Folders found = subfolders(parent);
    versions.insert(versions.end(), found.begin(), found.end());
  }
  Folders places = versions;
  for (const fs::path& version : versions) places.push_back(version / "runtimes/linux-x64/native");
  return places;
}

/// Never the current folder or the core's own: whoever sent the core may have filled those.
Folders standardRoots() {
  Folders roots;
  for (const std::string& root : dotnetInstallations())
    roots.emplace_back(root + "/shared/Microsoft.NETCore.App");
  roots.push_back(fs::path(ownVariable("NUGET_PACKAGES")) / kPackFolder);
  roots.push_back(fs::path(ownVariable("HOME")) / ".nuget/packages" / kPackFolder);
  std::erase_if(roots, [](const fs::path& root) { return root.is_relative(); });
  return roots;
}

/// From the text "@(#)Version 8.0.3426.52217" near the end of the library.
std::string versionInLibrary(Bytes library) {
  constexpr std::string_view kMark = "@(#)Version ";
  const std::size_t at = asText(library).rfind(kMark);
  if (at == std::string_view::npos) return {};
  const auto numbers = splitText(asText(library).substr(at + kMark.size(), 32), '.');
  if (numbers.size() < 3) return {};
  return productVersion(leadingNumber(numbers[0]), leadingNumber(numbers[1]), leadingNumber(numbers[2]));
}

/// The first page has the library's sizes and the start of its table of symbols.
bool isSameBuild(Bytes library, const RuntimeBuild& build) {
  if (!build.buildId.empty()) return readBuildId(library) == build.buildId;
  return !build.firstPage.empty() && asText(library).starts_with(asText(build.firstPage));
}

RuntimeFiles describeFiles(const fs::path& folder, const std::shared_ptr<const MappedFile>& library) {
  RuntimeFiles files{
      .library = library, .assemblyFolders = {folder}, .version = versionInLibrary(library->bytes())};
  if (std::error_code error; fs::exists(folder / kDacLibrary, error))
    files.dacPath = fs::absolute(folder / kDacLibrary);
  if (folder.filename() == "native") {
    for (const fs::path& framework : subfolders(folder / "../lib"))
      files.assemblyFolders.push_back(framework);
  }
  return files;
}

}  // namespace

std::vector<std::string> dotnetInstallations() {
  Folders roots = {ownVariable("DOTNET_ROOT_X64"), ownVariable("DOTNET_ROOT")};
  for (const std::string& folder : splitText(ownVariable("PATH"), ':')) {
    std::error_code error;
    if (folder.starts_with('/')) roots.push_back(fs::canonical(folder + "/dotnet", error).parent_path());
  }
  for (const char* registration : {"/etc/dotnet/install_location_x64", "/etc/dotnet/install_location"}) {
    roots.emplace_back(lineAfter(readKernelFile(registration), ""));
  }
  roots.insert(roots.end(), {"/usr/share/dotnet", "/usr/lib/dotnet", "/usr/lib64/dotnet",
                             fs::path(ownVariable("HOME")) / ".dotnet"});
  std::erase_if(roots, [](const fs::path& root) { return root.is_relative(); });
  return {roots.begin(), roots.end()};
}

std::shared_ptr<const MappedFile> mapIfPresent(const std::string& path) try {
  std::error_code error;
  return fs::is_regular_file(path, error) ? MappedFile::open(path) : nullptr;
} catch (const Error&) {
  return nullptr;
}

std::optional<RuntimeFiles> findRuntime(const RuntimeBuild& build, const std::vector<std::string>& folders) {
  std::error_code error;
  for (const std::string& folder : folders) {
    if (!fs::is_directory(folder, error)) throw Error(fmt::format("--runtime {} is not a folder", folder));
  }
  // A folder may have been given only for its assemblies, so its code is the last resort.
  Folders roots = standardRoots();
  roots.insert(roots.end(), folders.begin(), folders.end());
  std::optional<RuntimeFiles> found;
  for (const fs::path& root : roots) {
    for (const fs::path& folder : libraryFoldersUnder(root)) {
      const auto library = mapIfPresent(folder / kRuntimeLibrary);
      if (!library || !isSameBuild(library->bytes(), build)) continue;
      found = describeFiles(folder, library);
      if (!found->dacPath.empty()) return found;
    }
  }
  return found;
}

}  // namespace gcdump
