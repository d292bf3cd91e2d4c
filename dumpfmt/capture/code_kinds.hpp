// Tells the program's own assemblies from those of libraries and of the runtime.
#pragma once

#include <map>

#include "dumpfmt/clr/type_system.hpp"
#include "dumpfmt/model/types.hpp"

namespace gcdump {

/// Goes by where an assembly lies, then by the deps files in its folder, then by where its PDB was built.
class CodeKinds {
 public:
  /// The entry assembly comes first.
  explicit CodeKinds(const std::deque<LoadedModule>& modules);

  CodeKind of(const LoadedModule& module);
  bool isFromBytes(const LoadedModule& module) const {
    return hasPaths_ && module.path.empty() && !module.isDynamic;
  }

 private:
  using KindsByFile = std::map<std::string, CodeKind>;

  const KindsByFile& declaredIn(const std::string& folder);

  /// A single-file application and the DAC name no files.
  bool hasPaths_ = false;
  std::string programsBuildFolder_;
  std::map<std::string, KindsByFile> byFolder_;
};

}  // namespace gcdump
