// The kind of machine that a process ran on. All of them have 64-bit, little-endian words.
#pragma once

#include <cstdint>

namespace gcdump {

// The first two are stored in dumps: add at the end only.
enum class Cpu : std::uint8_t { X64, Arm64 };
enum class Os : std::uint8_t { Linux, Windows };
/// Windows' own C library is `Ucrt`.
enum class Libc : std::uint8_t { Glibc, Musl, Ucrt };

/// The default is what gcdump itself runs on.
struct Target {
  Cpu cpu = Cpu::X64;
  Os os = Os::Linux;
  Libc libc = Libc::Glibc;

  bool operator==(const Target&) const = default;
};

}  // namespace gcdump
