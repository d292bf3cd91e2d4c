#pragma once

#include <memory>
#include <optional>
#include <string>

#include "dumpfmt/os/child_process.hpp"
#include "dumpfmt/sources/live/dotnet_process.hpp"

namespace gcdump {

/// The process's temporary folder, or else /var/tmp, as it sees them. Throws unless one has room for `bytes`.
std::string chooseFolderWithRoom(const DotnetProcess& process, std::uint64_t bytes);

/// A folder for one file, which only the process's user can enter. A helper process removes it when this
/// object ends, and also when we are killed.
class PrivateFolder {
 public:
  PrivateFolder(const DotnetProcess& process, const std::string& parent, std::string fileName);

  /// As the process sees it.
  std::string filePath() const;
  /// For the process's user to read.
  void write(Bytes bytes) const;
  /// The core loses its name at once, and its room when the mapping ends.
  std::shared_ptr<const MappedFile> takeCore() const;

 private:
  std::string parentPath_;
  std::string name_;
  std::string fileName_;
  uid_t user_;
  gid_t group_;
  Descriptor parent_;
  std::optional<ChildProcess> janitor_;
  Descriptor folder_;
};

}  // namespace gcdump
