// Finding and loading collectors.
#pragma once

#include <string>

#include "gc/interface/interface.hpp"

namespace gcdump {

/// A collector's library. It stays loaded for good.
class CollectorLibrary {
 public:
  /// Throws if the file is missing or is no collector.
  explicit CollectorLibrary(const std::string& path);

  /// Tells the collector the runtime's version, and returns its own.
  gcapi::VersionInfo handshake(gcapi::VersionInfo runtime) const;

  /// Null where the library lacks it.
  template <class Function>
  Function find(const char* symbol) const {
    return reinterpret_cast<Function>(findSymbol(symbol));
  }

  bool operator==(const CollectorLibrary&) const = default;

 private:
  void* findSymbol(const char* symbol) const;

  void* handle_;
};

/// Whether gc/interface/interface.hpp describes the runtime whose stock collector has this version.
bool isKnownInterface(const gcapi::VersionInfo& stock);

/// The collector's library that the runtime would have loaded without the recorder. Empty for its built-in
/// one.
std::string chosenCollector(gcapi::ExecutionEngine& runtime, const std::string& runtimeFolder);

/// The folder of the library or program that holds an address, with a slash at the end.
std::string folderOfCode(const void* address);

/// Where the library or program that holds an address is loaded.
const void* baseOfCode(const void* address);

/// A symbol that the library holding `address` exports, or null.
const void* symbolBeside(const void* address, const char* symbol);

}  // namespace gcdump
