#include <unwind.h>

#include "gc/recorder/attach/built_in_engine.hpp"
#include "gc/recorder/attach/code_references.hpp"
#include "tests/support/catch.hpp"

namespace gcdump {
namespace {

constexpr Address kLibraryStart{0x10'0000};

/// A library of 64 kB, with a function at its start and another 256 bytes in.
template <class Unit>
std::vector<Address> usedBy(const std::vector<Unit>& first, const std::vector<Unit>& second, Cpu cpu) {
  std::vector<Unit> library((64 << 10) / sizeof(Unit));
  std::ranges::copy(first, library.begin());
  std::ranges::copy(second, library.begin() + 256 / sizeof(Unit));
  return addressesUsedBy(Memory({{kLibraryStart, std::as_bytes(std::span(library))}}), kLibraryStart, cpu);
}

TEST_CASE("the variable of an x64 getter is found behind a jump, and that of the next function is not") {
  // push rbp; pop rbp; jmp second. Then, as the next function: mov rax, [0x2000]
  const std::vector<std::uint8_t> first = {0x55, 0x5d, 0xe9, 0xf9, 0,    0, 0,
                                           0x48, 0x8b, 0x05, 0xf2, 0x1f, 0, 0};
  // cmp dword [0x1000], 0; ret. Then the same next function.
  const std::vector<std::uint8_t> second = {0x83, 0x3d, 0xf9, 0x0e, 0,    0, 0, 0xc3,
                                            0x48, 0x8b, 0x05, 0xf1, 0x1e, 0, 0};
  const std::vector<Address> used = usedBy(first, second, Cpu::X64);
  CHECK(std::ranges::count(used, kLibraryStart + 0x1000) == 1);
  CHECK(std::ranges::count(used, kLibraryStart + 0x2000) == 0);
}

TEST_CASE("the variable of an Arm64 getter is found behind a jump") {
  // b second; and there: adrp x8, 0x2000; ldr x0, [x8, 0x18]; ret; ldr x0, [x8, 0x20]
  CHECK(usedBy<std::uint32_t>({0x1400'0040}, {0xd000'0008, 0xf940'0d00, 0xd65f'03c0, 0xf940'1100},
                              Cpu::Arm64) == std::vector{kLibraryStart + 0x2018});
}

TEST_CASE("a library that is no runtime is refused") {
  CHECK_THROWS_AS(findBuiltInEngine(reinterpret_cast<const void*>(&_Unwind_Backtrace)), AttachRefused);
}

}  // namespace
}  // namespace gcdump
