// Files and random heaps for tests.
#pragma once

#include <cstdint>
#include <string>

#include "dumpfmt/format/dump_file.hpp"

namespace gcdump {

/// A new folder that goes away with all that is in it.
class ScratchFolder {
 public:
  ScratchFolder();
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;
  ~ScratchFolder();

  const std::string& path() const { return path_; }
  /// Each returns the file's path.
  std::string write(const std::string& name, std::string_view content) const;
  std::string write(const std::string& name, const Snapshot& snapshot, Values values = Values::Omit) const;

 private:
  std::string path_;
};

std::string contentOf(const std::string& path);

/// Arrays of random references, some of them to near neighbours, under random roots of every strength.
Snapshot randomHeap(std::uint32_t seed, std::size_t objects, double referencesPerObject);

}  // namespace gcdump
