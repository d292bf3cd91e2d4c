#include "dumpfmt/sources/dac/dac.hpp"

#include <dlfcn.h>
#include <fmt/core.h>

namespace gcdump {

Dac::Dac(const DacTarget& target) : target_(target), dataTarget_(target) {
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
  if (const sos::Status status = create(sos::kProcess, &dataTarget_, &process_); status < 0) {
    throw Error(
        fmt::format("{} cannot read the runtime's state (error {:#x}), so the core is damaged, or was "
                    "taken before the runtime had started",
                    target.dacPath, static_cast<std::uint32_t>(status)));
  }
}

std::optional<sos::MethodData> Dac::method(Address methodDesc) {
  sos::MethodData data{};
  // The zeros decline a code address and the list of recompiled versions.
  return call(sos::kMethod, methodDesc, Address{}, &data, 0U, nullptr, nullptr) ? std::optional(data)
                                                                                : std::nullopt;
}

void Dac::pretend(Address address, std::uint32_t value) {
  dataTarget_.pretend(address, value);
  call(sos::kFlush);
}

void* Dac::find(const sos::Guid& interface) {
  for (const auto& [known, object] : interfaces_) {
    if (known == interface) return object;
  }
  void* object = nullptr;
  if (sos::invoke(process_, sos::kQueryInterface, &interface, &object) < 0) object = nullptr;
  return interfaces_.emplace_back(interface, object).second;
}

}  // namespace gcdump
