// Native code as evidence.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "dumpfmt/base/ids.hpp"
#include "dumpfmt/model/target.hpp"

namespace gcdump {

struct NativeInstruction {
  Address address{};
  std::string text;  ///< For x64 in Intel syntax: "mov qword ptr [rdi], rsi".
};

/// Decodes code up to its end or its first invalid byte.
std::vector<NativeInstruction> disassemble(std::span<const std::uint8_t> code, Address address, Cpu cpu);

struct WriteBarrier {
  /// For people: "region-aware, one bit per 256 bytes". Empty if the code is no barrier that we know.
  std::string description;
  bool isRegionAware = false;  ///< Looks up both generations, where others compare with one address range.
  bool marksBits = false;      ///< Sets one card, where others set a byte of eight.
  bool watchesWrites = false;  ///< Also records written pages, as during a background collection.
  std::vector<NativeInstruction> instructions;  ///< Without padding and what follows the barrier.
};

/// `code` is for x64 Linux. It starts at the barrier's entry and may run past its end.
WriteBarrier recogniseWriteBarrier(std::span<const std::uint8_t> code, Address address);

}  // namespace gcdump
