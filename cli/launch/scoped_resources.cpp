#include "cli/launch/scoped_resources.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <filesystem>

#include "dumpfmt/base/error.hpp"

namespace gcdump {

std::string newFolderIn(const std::string& parent, const std::string& prefix) {
  std::string folder = std::filesystem::path(parent) / (prefix + "XXXXXX");
  if (mkdtemp(folder.data()) == nullptr) throwSystemError("cannot make a folder in " + parent);
  return folder;
}

TemporaryFolder::TemporaryFolder(const std::string& prefix)
    : path_(newFolderIn(absolute(std::filesystem::temp_directory_path()), prefix)) {}

TemporaryFolder::~TemporaryFolder() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

Redirection::Redirection(int stream, int target)
    : stream_(stream), saved_(fcntl(stream, F_DUPFD_CLOEXEC, 0)) {
  dup2(target, stream);
}

Redirection::~Redirection() {
  dup2(saved_.get(), stream_);
}

}  // namespace gcdump
