#include "gc/system/restart.hpp"

#include <dlfcn.h>
#include <sys/auxv.h>
#include <unistd.h>
#include <unwind.h>

#include <cstdlib>
#include <memory>

#include "dumpfmt/os/procfs.hpp"
#include "dumpfmt/protocol/settings.hpp"

namespace gcdump {
namespace {

Dl_info describeCode(std::uintptr_t address) {
  Dl_info info{};
  dladdr(reinterpret_cast<const void*>(address), &info);
  return info;
}

bool isSingleFileProgram(const void* runtimeCode) {
  return describeCode(reinterpret_cast<std::uintptr_t>(runtimeCode)).dli_fbase ==
         describeCode(getauxval(AT_ENTRY)).dli_fbase;
}

bool isCalledByDotnetHost() {
  bool isFound = false;
  _Unwind_Backtrace(
      [](_Unwind_Context* frame, void* found) {
        const char* name = describeCode(_Unwind_GetIP(frame)).dli_sname;
        if (name != nullptr && std::string_view(name).starts_with("hostfxr_main"))
          *static_cast<bool*>(found) = true;
        return _URC_NO_REASON;
      },
      &isFound);
  return isFound;
}

/// The new runtime will want the same names for its diagnostics socket and debugger pipes.
void removeRuntimeEndpoints() {
  const std::string temporary = ownVariable("TMPDIR");
  const std::string folder = (temporary.empty() ? "/tmp" : temporary) + "/";
  const std::string key = std::to_string(getpid()) + "-" + std::to_string(ProcessView().startTicks());
  for (const std::string& name : {"dotnet-diagnostic-" + key + "-socket", "clr-debug-pipe-" + key + "-in",
                                  "clr-debug-pipe-" + key + "-out"}) {
    unlink((folder + name).c_str());
  }
}

}  // namespace

void restartOnBuiltInCollector(const void* runtimeCode) {
  if (ownVariable(kCollectorVariable).empty()) return;
  if (!isSingleFileProgram(runtimeCode) && !isCalledByDotnetHost()) return;
  // Empty arguments count too, so this does not split the text.
  std::string line = readKernelFile("/proc/self/cmdline");
  std::vector<char*> arguments;
  for (std::size_t start = 0; start < line.size(); start += std::string_view(&line[start]).size() + 1) {
    arguments.push_back(&line[start]);
  }
  arguments.push_back(nullptr);
  removeRuntimeEndpoints();
  unsetenv(kCollectorVariable);
  if (const std::string own = ownVariable(kOwnCollectorVariable); !own.empty())
    setenv(kCollectorVariable, own.c_str(), 1);
  // Under its own name, which /proc/self/exe would not keep.
  const std::unique_ptr<char, void (*)(void*)> program(realpath("/proc/self/exe", nullptr), std::free);
  if (program) execv(program.get(), arguments.data());
}

}  // namespace gcdump
