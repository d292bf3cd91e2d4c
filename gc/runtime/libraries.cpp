#include "gc/runtime/libraries.hpp"

#include <dlfcn.h>

#include "dumpfmt/base/error.hpp"

namespace gcdump {
namespace {

std::string fileOfCode(const void* address) {
  Dl_info info{};
  return dladdr(address, &info) != 0 && info.dli_fname != nullptr ? info.dli_fname : "";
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
  constexpr std::uint32_t kMajor = 5;
  constexpr std::uint32_t kMinorOfNet10 = 5;
  constexpr std::uint32_t kMinorOfNet11 = 9;
  return stock.majorVersion == kMajor && stock.minorVersion >= kMinorOfNet10 &&
         stock.minorVersion <= kMinorOfNet11;
}

std::string folderOfCode(const void* address) {
  const std::string file = fileOfCode(address);
  return file.substr(0, file.rfind('/') + 1);
}

const void* symbolBeside(const void* address, const char* symbol) {
  void* library = dlopen(fileOfCode(address).c_str(), RTLD_LAZY | RTLD_NOLOAD);
  return dlsym(library != nullptr ? library : RTLD_DEFAULT, symbol);
}

}  // namespace gcdump
