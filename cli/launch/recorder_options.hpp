#pragma once

#include <string>

#include "cli/framework/command.hpp"
#include "dumpfmt/protocol/settings.hpp"

namespace gcdump {

/// The options that `run` and `env` share, and `attach` in part.
class RecorderOptions {
 public:
  void declare(Usage& usage);
  /// Only those that can be changed in a running program.
  void declareTriggers(Usage& usage);
  /// Folders are made absolute. Throws for a value or a combination that makes no sense.
  RecorderSettings settings() const;

 private:
  RecorderSettings plain_;
  std::string every_;
  std::string whenHeap_;
  std::string whenMemory_;
  bool skipsOutOfMemory_ = false;
  bool skipsMalloc_ = false;
  std::string stress_;
};

}  // namespace gcdump
