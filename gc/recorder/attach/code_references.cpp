#include "gc/recorder/attach/code_references.hpp"

#include <array>

namespace gcdump {
namespace {

constexpr std::uint64_t kBytesRead = 32;

struct Uses {
  std::vector<Address> data;
  std::vector<Address> functions;
};

/// Where instructions begin is not known, so each byte is taken for an opcode or a ModRM byte.
void scanX64(const Memory& library, Address function, Uses& uses) {
  constexpr std::uint8_t kCall = 0xe8;
  constexpr std::uint8_t kJump = 0xe9;
  constexpr std::uint8_t kReturn = 0xc3;
  constexpr std::uint8_t kRelativeToNext = 0x05;
  constexpr std::uint8_t kAddressingBits = 0xc7;
  for (Address at = function; at < function + kBytesRead; at = at + 1) {
    const auto byte = library.read<std::uint8_t>(at);
    const Address target = at + 5 + library.read<std::int32_t>(at + 1);
    if (byte == kReturn) return;
    if (library.from(target).empty()) continue;
    if (byte == kCall || byte == kJump) {
      uses.functions.push_back(target);
    } else if ((byte & kAddressingBits) == kRelativeToNext) {
      // The instruction may end with a constant of one byte.
      uses.data.insert(uses.data.end(), {target, target + 1});
    } else {
      continue;
    }
    if (byte == kJump) return;
    at = at + 4;
  }
}

void scanArm64(const Memory& library, Address function, Uses& uses) {
  const auto bits = [](std::uint32_t word, int lowest, int count) {
    return (word >> lowest) & ((1U << count) - 1);
  };
  const auto signExtended = [](std::uint64_t value, int count) {
    return static_cast<std::int64_t>(value << (64 - count)) >> (64 - count);
  };
  std::array<Address, 32> pages{};
  for (Address at = function; at < function + kBytesRead; at = at + 4) {
    const auto word = library.read<std::uint32_t>(at);
    const std::int64_t distance = signExtended(bits(word, 5, 19) << 2 | bits(word, 29, 2), 21);
    const Address page = pages[bits(word, 5, 5)];
    if (word == 0xd65f'03c0) return;            // ret
    if ((word & 0x9f00'0000) == 0x9000'0000) {  // adrp
      pages[bits(word, 0, 5)] = Address{raw(at) & ~std::uint64_t{0xfff}} + distance * 4096;
    } else if ((word & 0x9f00'0000) == 0x1000'0000) {  // adr
      uses.data.push_back(at + distance);
    } else if ((word & 0xffc0'0000) == 0x9100'0000 && page != Address{}) {  // add
      uses.data.push_back(page + bits(word, 10, 12));
    } else if ((word & 0x3fc0'0000) == 0x3940'0000 && page != Address{}) {  // ldr
      uses.data.push_back(page + (bits(word, 10, 12) << bits(word, 30, 2)));
    } else if ((word & 0x7c00'0000) == 0x1400'0000) {  // b, bl
      uses.functions.push_back(at + signExtended(bits(word, 0, 26), 26) * 4);
      if (bits(word, 31, 1) == 0) return;
    }
  }
}

}  // namespace

std::vector<Address> addressesUsedBy(const Memory& library, Address function, Cpu cpu) {
  constexpr std::size_t kMostFunctions = 3;
  Uses uses{.functions = {function}};
  for (std::size_t index = 0; index < std::min(uses.functions.size(), kMostFunctions); ++index)
    (cpu == Cpu::Arm64 ? scanArm64 : scanX64)(library, uses.functions[index], uses);
  return uses.data;
}

}  // namespace gcdump
