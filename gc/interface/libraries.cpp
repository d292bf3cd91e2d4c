#include "gc/interface/libraries.hpp"

#include <dlfcn.h>
#include <unistd.h>

#include "dumpfmt/base/error.hpp"
#include "dumpfmt/clr/versions.hpp"
#include "dumpfmt/protocol/settings.hpp"

namespace gcdump {
namespace {

std::string fileOfCode(const void* address) {
  Dl_info info{};
  return dladdr(address, &info) != 0 && info.dli_fname != nullptr ? info.dli_fname : "";
}

/// For a setting that is to come from the runtime's properties alone.
constexpr const char* kNoVariable = "GCDumpNoSuchSetting";

std::string settingOf(gcapi::ExecutionEngine& runtime, const char* variable, const char* property) {
  const char* value = nullptr;
  if (!runtime.textSetting(variable, property, &value)) return {};
  std::string text = value;
  runtime.freeTextSetting(value);
  return text;
}

}  // namespace

CollectorLibrary::CollectorLibrary(const std::string& path) : handle_(dlopen(path.c_str(), RTLD_LAZY)) {
  if (handle_ == nullptr) throw Error(dlerror());
  if (findSymbol(gcapi::kVersionSymbol) == nullptr || findSymbol(gcapi::kInitializeSymbol) == nullptr) {
    throw Error(path + " is not a collector");
  }
}

gcapi::VersionInfo CollectorLibrary::handshake(gcapi::VersionInfo runtime) const {
  find<gcapi::VersionFunction>(gcapi::kVersionSymbol)(&runtime);
  return runtime;
}

void* CollectorLibrary::findSymbol(const char* symbol) const {
  return dlsym(handle_, symbol);
}

bool isKnownInterface(const gcapi::VersionInfo& stock) {
  return stock.majorVersion == gcapi::kMajorVersion && stock.minorVersion >= kOldestLoadable.interfaceMinor &&
         stock.minorVersion <= kNewestLoadable.interfaceMinor;
}

std::string chosenCollector(gcapi::ExecutionEngine& runtime, const std::string& runtimeFolder) {
  // The recorder's own path hides these three from the runtime.
  for (std::string path : {ownVariable(kOwnCollectorVariable), ownVariable("COMPlus_GCPath"),
                           settingOf(runtime, kNoVariable, "System.GC.Path")}) {
    if (!path.empty()) return path;
  }
  const std::string name = settingOf(runtime, "GCName", "System.GC.Name");
  if (name.empty()) return {};
  const std::string beside = settingOf(runtime, kNoVariable, "APP_CONTEXT_BASE_DIRECTORY") + name;
  return beside != name && access(beside.c_str(), R_OK) == 0 ? beside : runtimeFolder + name;
}

std::string folderOfCode(const void* address) {
  const std::string file = fileOfCode(address);
  return file.substr(0, file.rfind('/') + 1);
}

const void* baseOfCode(const void* address) {
  Dl_info info{};
  dladdr(address, &info);
  return info.dli_fbase;
}

const void* symbolBeside(const void* address, const char* symbol) {
  void* library = dlopen(fileOfCode(address).c_str(), RTLD_LAZY | RTLD_NOLOAD);
  return dlsym(library != nullptr ? library : RTLD_DEFAULT, symbol);
}

}  // namespace gcdump
