// What we use of the binary interface of libmscordaccore.so, the runtime's data access component (DAC). It is
// frozen: the same slots and records serve every supported runtime.
#pragma once

#include <array>
#include <cstdint>

#include "dumpfmt/base/ids.hpp"

namespace gcdump::sos {

using Status = std::int32_t;  ///< Negative for a failure.

struct Guid {
  std::uint32_t first;
  std::uint16_t second;
  std::uint16_t third;
  std::array<std::uint8_t, 8> rest;

  bool operator==(const Guid&) const = default;
};

// clang-format off
inline constexpr Guid kUnknown{0, 0, 0, {0xc0, 0, 0, 0, 0, 0, 0, 0x46}};
inline constexpr Guid kDataTarget{0x3e11ccee, 0xd08b, 0x43e5, {0xaf, 0x01, 0x32, 0x71, 0x7a, 0x64, 0xda, 0x03}};
inline constexpr Guid kProcess{0x5c552ab6, 0xfc09, 0x4cb3, {0x8e, 0x36, 0x22, 0xfa, 0x03, 0xc7, 0x98, 0xb7}};
inline constexpr Guid kSos{0x436f00f2, 0xb42a, 0x4b9f, {0x87, 0x0c, 0xe7, 0x3d, 0xb6, 0x6a, 0xe9, 0x30}};
// clang-format on

inline constexpr int kQueryInterface = 0, kAddReference = 1, kRelease = 2, kEnumNext = 6,
                     kEnumStackErrors = 7;

/// Places in the virtual table of kSos.
inline constexpr int kMethodAtCode = 21, kMethodOfFrame = 23, kStackReferences = 79;

/// Stands for members that we do not use.
template <std::size_t Size>
using Unused = std::array<std::byte, Size>;

struct StackReference {
  static constexpr std::uint32_t kInterior = 1, kPinned = 2;
  static constexpr std::uint32_t kFromCode = 0, kFromFrame = 1;

  Unused<16> registerAndOffset;
  Address slot;
  Address object;
  std::uint32_t flags;
  std::uint32_t sourceKind;
  Address source;
  Address stackPointer;
};

struct StackError {
  Unused<24> source;
};

/// Calls a virtual method of one of the DAC's objects. Arguments must have the method's own sizes.
template <class... Arguments>
Status invoke(void* object, int index, Arguments... arguments) {
  using Method = Status (*)(void*, Arguments...);
  return (*static_cast<Method**>(object))[index](object, arguments...);
}

}  // namespace gcdump::sos
