#include "cli/launch/recorder_files.hpp"

#include <filesystem>

#include "cli/framework/installation.hpp"
#include "dumpfmt/base/error.hpp"
#include "dumpfmt/base/file.hpp"
#include "dumpfmt/protocol/settings.hpp"

namespace gcdump {
namespace {

std::filesystem::path userDataFolder() {
  if (const std::string data = ownVariable("XDG_DATA_HOME"); data.starts_with('/')) return data;
  const std::string home = ownVariable("HOME");
  if (home.empty()) throw Error("set HOME or XDG_DATA_HOME, under which a copy of the recorder is kept");
  return home + "/.local/share";
}

/// Programs that have the old file loaded keep it.
void replaceByCopy(const std::filesystem::path& from, const std::filesystem::path& to) {
  AtomicFile copy(to);
  copy.write(MappedFile::open(from)->bytes());
  fchmod(copy.descriptor(), S_IRWXU | S_IRGRP | S_IXGRP | S_IROTH | S_IXOTH);
  copy.commit();
}

}  // namespace

std::vector<std::string> platformNames() {
  std::vector<std::string> names;
  for (const Libc libc : {Libc::Glibc, Libc::Musl}) {
    for (const Cpu cpu : {Cpu::X64, Cpu::Arm64}) names.push_back(platformNameOf({.cpu = cpu, .libc = libc}));
  }
  return names;
}

std::string platformNameOf(Target target) {
  return std::string(target.libc == Libc::Musl ? "linux-musl-" : "linux-") +
         (target.cpu == Cpu::Arm64 ? "arm64" : "x64");
}

std::string recorderLibrary(const std::string& platform) {
  if (platform == platformNameOf({})) return installedFile(kRecorderLibrary);
  try {
    return installedFile(platform + "/" + kRecorderLibrary);
  } catch (const Error&) {
    throw Error("this gcdump has no recorder for " + platform +
                ". The packages that `./dev package` makes have all");
  }
}

std::string lastingRecorderLibrary(const std::string& platform) {
  const std::filesystem::path library = recorderLibrary(platform);
  if (!isDotnetTool()) return library;
  const std::filesystem::path folder = userDataFolder() / "gcdump" / platform;
  std::error_code failure;
  create_directories(folder, failure);
  if (failure) throwSystemError("cannot create the folder " + folder.string(), failure.value());
  for (const char* name : {kRecorderLibrary, kEnginesLibrary}) {
    if (exists(library.parent_path() / name)) replaceByCopy(library.parent_path() / name, folder / name);
  }
  return folder / kRecorderLibrary;
}

}  // namespace gcdump
