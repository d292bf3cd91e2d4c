// The kind of machine that a process ran on. All of them have 64-bit, little-endian words.
#pragma once

#include <cstdint>

namespace gcdump {

// The first two are stored in dumps: add at the end only.
enum class Cpu : std::uint8_t { X64, Arm64 };
enum class Os : std::uint8_t { Linux, Windows };
/// Windows' own C library is `Ucrt`.
enum class Libc : std::uint8_t { Glibc, Musl, Ucrt };

/// The default is what this code itself runs on.
struct Target {
#ifdef __aarch64__
  Cpu cpu = Cpu::Arm64;
#else
  Cpu cpu = Cpu::X64;
#endif
  Os os = Os::Linux;
#ifdef __GLIBC__
  Libc libc = Libc::Glibc;
#else
  Libc libc = Libc::Musl;
#endif

  bool operator==(const Target&) const = default;
};

inline constexpr Target kLinuxX64{Cpu::X64, Os::Linux, Libc::Glibc};

}  // namespace gcdump
