// The object through which the DAC reads a core.
#pragma once

#include <cstdint>

#include "dumpfmt/sources/dac/interfaces.hpp"
#include "dumpfmt/sources/image/process_image.hpp"

namespace gcdump {

/// The stopped process that the DAC is to read.
struct DacTarget {
  const ProcessImage& core;
  const Memory& memory;  ///< The core's, and what files on disk add to it.
  Address runtimeBase{};
  std::string dacPath;
};

/// ICLRDataTarget. The order of the virtual methods is the interface, which has no virtual destructor.
class DataTarget final {
 public:
  explicit DataTarget(const DacTarget& target) : target_(target) {}

  virtual sos::Status queryInterface(const sos::Guid& interface, void** result);
  virtual std::uint32_t addReference() { return 1; }
  virtual std::uint32_t release() { return 1; }
  virtual sos::Status machineType(std::uint32_t* type);
  virtual sos::Status pointerSize(std::uint32_t* size);
  virtual sos::Status imageBase(const char16_t* name, Address* base);
  virtual sos::Status read(Address address, std::byte* buffer, std::uint32_t size, std::uint32_t* done);
  virtual sos::Status write() { return kNotImplemented; }
  virtual sos::Status threadLocal() { return kNotImplemented; }
  virtual sos::Status setThreadLocal() { return kNotImplemented; }
  virtual sos::Status currentThread() { return kNotImplemented; }
  /// Without it, running threads silently lose their roots.
  virtual sos::Status threadContext(std::uint32_t thread, std::uint32_t flags, std::uint32_t size,
                                    std::byte* buffer);
  virtual sos::Status setThreadContext() { return kNotImplemented; }
  virtual sos::Status request() { return kNotImplemented; }

 private:
  static constexpr auto kNotImplemented = static_cast<sos::Status>(0x80004001);

  const DacTarget& target_;
};

}  // namespace gcdump
