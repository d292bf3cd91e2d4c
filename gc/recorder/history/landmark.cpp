#include "gc/recorder/history/landmark.hpp"

#include <sys/uio.h>
#include <unistd.h>

#include <array>

#include "dumpfmt/base/checksum.hpp"
#include "gc/interface/engine.hpp"

namespace gcdump {
namespace {

constexpr std::size_t kTypeHeadBytes = 56;
constexpr std::size_t kCallBytes = sizeof(std::uint64_t);

/// Fills `into` up to the first part that is not mapped, where a plain read would crash.
bool readWithoutFault(std::span<const iovec> parts, std::span<std::byte> into) {
  const iovec target{into.data(), into.size()};
  return process_vm_readv(getpid(), &target, 1, parts.data(), parts.size(), 0) > 0;
}

}  // namespace

TypeLandmark TypeLandmark::of(const gcapi::Object* object) {
  const Address methodTable = methodTableOf(object);
  if (methodTable == Address{}) return {};
  return {methodTable, checksum({toPointer<const std::byte>(methodTable), kTypeHeadBytes})};
}

bool TypeLandmark::stillStands() const {
  if (isNull()) return false;
  std::array<std::byte, kTypeHeadBytes> head{};
  const iovec part{toPointer(methodTable), head.size()};
  // A sandbox may forbid the call, which says nothing of the type.
  return readWithoutFault({&part, 1}, head) ? checksum(head) == digest : errno != EFAULT;
}

std::vector<std::uint64_t> callsBefore(std::span<const Address> returnAddresses) {
  std::vector<iovec> parts;
  parts.reserve(returnAddresses.size());
  for (const Address address : returnAddresses)
    parts.push_back({toPointer(address - kCallBytes), kCallBytes});
  std::vector<std::uint64_t> calls(parts.size());
  readWithoutFault(parts, std::as_writable_bytes(std::span(calls)));
  return calls;
}

}  // namespace gcdump
