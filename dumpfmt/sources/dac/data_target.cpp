#include "dumpfmt/sources/dac/data_target.hpp"

#include <algorithm>

namespace gcdump {
namespace {

constexpr auto kNoInterface = static_cast<sos::Status>(0x80004002);
constexpr auto kFailed = static_cast<sos::Status>(0x80004005);
constexpr std::uint32_t kMachineX64 = 0x8664;

/// The start of Windows' CONTEXT for x64, which the DAC uses on every system.
struct ThreadContext {
  static constexpr std::uint32_t kControlAndIntegers = 0x100003;

  sos::Unused<48> homeArea{};
  std::uint32_t flags = kControlAndIntegers;
  sos::Unused<68> segmentsAndDebugRegisters{};
  std::array<std::uint64_t, 17> registers{};
};

}  // namespace

sos::Status DataTarget::queryInterface(const sos::Guid& interface, void** result) {
  *result = interface == sos::kUnknown || interface == sos::kDataTarget ? this : nullptr;
  return *result != nullptr ? 0 : kNoInterface;
}

sos::Status DataTarget::machineType(std::uint32_t* type) {
  *type = kMachineX64;
  return 0;
}

sos::Status DataTarget::pointerSize(std::uint32_t* size) {
  *size = sizeof(Address);
  return 0;
}

sos::Status DataTarget::imageBase(const char16_t* /*name*/, Address* base) {
  *base = target_.runtimeBase;
  return 0;
}

sos::Status DataTarget::read(Address address, std::byte* buffer, std::uint32_t size, std::uint32_t* done) {
  *done = 0;
  while (*done < size) {
    const Bytes piece = target_.memory.from(address + *done);
    if (piece.empty()) break;
    const std::size_t length = std::min<std::size_t>(piece.size(), size - *done);
    std::memcpy(buffer + *done, piece.data(), length);
    *done += length;
  }
  return *done > 0 || size == 0 ? 0 : kFailed;
}

sos::Status DataTarget::threadContext(std::uint32_t thread, std::uint32_t /*flags*/, std::uint32_t size,
                                      std::byte* buffer) {
  const auto found = target_.core.threads.find(thread);
  if (found == target_.core.threads.end() || size < sizeof(ThreadContext)) return kFailed;
  ThreadContext context;
  std::copy_n(found->second.registers.begin(), context.registers.size(), context.registers.begin());
  std::memset(buffer, 0, size);
  std::memcpy(buffer, &context, sizeof(context));
  return 0;
}

}  // namespace gcdump
