// What a command borrows while it runs another program.
#pragma once

#include <string>

#include "dumpfmt/base/file.hpp"

namespace gcdump {

/// Makes a private folder whose name starts with `prefix`, and returns its path.
std::string newFolderIn(const std::string& parent, const std::string& prefix);

/// A new folder under $TMPDIR that goes, with all it holds, when this does.
class TemporaryFolder {
 public:
  explicit TemporaryFolder(const std::string& prefix);
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;
  ~TemporaryFolder();

  const std::string& path() const { return path_; }

 private:
  std::string path_;
};

/// Makes one of this process's streams a copy of another descriptor for a while.
class Redirection {
 public:
  Redirection(int stream, int target);
  Redirection(const Redirection&) = delete;
  Redirection& operator=(const Redirection&) = delete;
  ~Redirection();

 private:
  int stream_;
  Descriptor saved_;
};

}  // namespace gcdump
