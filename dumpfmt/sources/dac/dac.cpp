#include "dumpfmt/sources/dac/dac.hpp"

#include <dlfcn.h>
#include <fmt/core.h>

namespace gcdump {

Dac::Dac(const DacTarget& target) : dataTarget_(target) {
  using Attach = int (*)(void* library, std::uint32_t reason, void* reserved);
  using Create = sos::Status (*)(const sos::Guid& interface, DataTarget* target, void** result);
  constexpr std::uint32_t kProcessAttach = 1;

  void* library = dlopen(target.dacPath.c_str(), RTLD_LAZY | RTLD_LOCAL);
  // NOLINTNEXTLINE(concurrency-mt-unsafe): this process has one thread.
  if (library == nullptr)
    throw Error(fmt::format("cannot load the runtime's debugging library: {}", dlerror()));
  const auto attach = reinterpret_cast<Attach>(dlsym(library, "DllMain"));
  const auto create = reinterpret_cast<Create>(dlsym(library, "CLRDataCreateInstance"));
  if (create == nullptr)
    throw Error(fmt::format("{} is not the runtime's debugging library", target.dacPath));
  // Without this call it waits for ever on a lock that was never set up.
  if (attach != nullptr) attach(library, kProcessAttach, nullptr);
  void* process = nullptr;
  sos::Status status = create(sos::kProcess, &dataTarget_, &process);
  if (status >= 0) status = sos::invoke(process, sos::kQueryInterface, &sos::kSos, &sos_);
  if (status < 0) {
    throw Error(fmt::format("{} cannot read the runtime's state (error {:#x})", target.dacPath,
                            static_cast<std::uint32_t>(status)));
  }
}

}  // namespace gcdump
