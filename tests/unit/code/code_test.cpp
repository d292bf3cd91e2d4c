#include "analyzer/code/disassembly.hpp"
#include "analyzer/code/finalizer_verdict.hpp"
#include "tests/support/catch.hpp"

namespace gcdump {
namespace {

using Code = std::vector<std::uint8_t>;
using enum FinalizerEffect;

/// Token 1 in either method calls `callee`.
FinalizerEffect effectOf(Method finalizer, Method callee = {}) {
  Snapshot snapshot;
  const TypeId type = snapshot.types.add({.finalizer = snapshot.methods.add(std::move(finalizer))});
  const MethodId called = snapshot.methods.add(std::move(callee));
  for (const MethodId caller : snapshot.methods.ids())
    snapshot.finalizerCalls.push_back({type, caller, 1, called});
  return judgeFinalizer(snapshot, type).effect;
}

}  // namespace

TEST_CASE("a constant argument decides which paths run") {
  // if (disposing) throw null;
  const Method dispose{.parameterCount = 1, .il = {0x03, 0x2c, 2, 0x14, 0x7a, 0x2a}};
  CHECK(effectOf({.il = {0x02, 0x16, 0x6f, 1, 0, 0, 0, 0x2a}}, dispose) == Nothing);
  CHECK(effectOf({.il = {0x02, 0x17, 0x6f, 1, 0, 0, 0, 0x2a}}, dispose) == Something);
  // With a static's value, and then on another object.
  CHECK(effectOf({.il = {0x02, 0x7e, 9, 0, 0, 0, 0x6f, 1, 0, 0, 0, 0x2a}}, dispose) == Something);
  CHECK(effectOf({.il = {0x7e, 9, 0, 0, 0, 0x16, 0x6f, 1, 0, 0, 0, 0x2a}}, dispose) == Something);
}

TEST_CASE("only a store into the dying object is no effect") {
  CHECK(effectOf({.il = {0x02, 0x17, 0x7d, 9, 0, 0, 0, 0x2a}}) == Nothing);
  CHECK(effectOf({.il = {0x02, 0x7b, 9, 0, 0, 0, 0x17, 0x7d, 9, 0, 0, 0, 0x2a}}) == Something);
  CHECK(effectOf({.il = {0x02, 0x80, 9, 0, 0, 0, 0x2a}}) == Something);
}

TEST_CASE("a finally block runs") {
  const Method finalizer{.il = {0xde, 7, 0x02, 0x28, 1, 0, 0, 0, 0xdc, 0x2a}, .finallyBlocks = {0, 2, 2}};
  CHECK(effectOf(finalizer, {.name = "Finalize", .typeName = "System.Object"}) == Nothing);
  CHECK(effectOf(finalizer, {.name = "Close"}) == Something);
}

TEST_CASE("what never ends, or cannot be followed, is not idle") {
  const Code callsOne = {0x02, 0x28, 1, 0, 0, 0, 0x2a};
  CHECK(effectOf({.il = {0x2b, 0xfe}}) == Something);
  CHECK(effectOf({.il = callsOne}, {.il = callsOne}) == Something);
  CHECK(effectOf({.il = {0x02, 0x28, 2, 0, 0, 0, 0x2a}}) == Something);
  CHECK(effectOf({.typeName = "System.WeakReference<Shop.Order>", .il = {0x2a}}) == Something);
  for (const Code& malformed : {Code{}, Code{0x26, 0x2a}, Code{0x2b, 0x40}, Code{0x00}}) {
    CHECK(effectOf({.il = malformed}) == Unknown);
  }
}

TEST_CASE("code is decoded up to its first invalid byte") {
  const auto instructions = disassemble(Code{0x48, 0x89, 0x37, 0xc3, 0x06, 0x90}, Address{0x1000}, Cpu::X64);
  REQUIRE(instructions.size() == 2);
  CHECK(instructions[0].text == "mov qword ptr [rdi], rsi");
  CHECK(instructions[1].address == Address{0x1003});
}

TEST_CASE("Arm64 code is decoded") {
  const Code code = {0xfd, 0x7b, 0xbf, 0xa9, 0xc0, 0x03, 0x5f, 0xd6};
  const auto instructions = disassemble(code, Address{0x1000}, Cpu::Arm64);
  REQUIRE(instructions.size() == 2);
  CHECK(instructions[0].text == "stp x29, x30, [sp, #-0x10]!");
  CHECK(instructions[1].text == "ret");
}

TEST_CASE("a write barrier is known by what it computes") {
  Code code = {
      0x48, 0x89, 0x37, 0x90,  // mov [rdi], rsi; nop
      0x48, 0x39, 0xc6,        // cmp rsi, rax
      0x73, 0x01, 0xc3,        // jae past the ret
      0x48, 0xc1, 0xef, 0x0b,  // shr rdi, 11
      0xc6, 0x04, 0x07, 0xff,  // mov byte [rdi + rax], 0xff
      0xc3, 0x55,              // ret; and the next function
  };
  const WriteBarrier barrier = recogniseWriteBarrier(code, Address{0x1000});
  CHECK(barrier.description == "checks the young generations' range, one byte per 2 KB");
  CHECK(barrier.instructions.size() == 7);

  code.insert(code.end() - 2, {0x48, 0xc1, 0xee, 0x16, 0xf0, 0x08, 0x14, 0x07});  // shr rsi, 22; lock or
  CHECK(recogniseWriteBarrier(code, Address{0x1000}).description == "region-aware, one bit per 256 bytes");
  CHECK(recogniseWriteBarrier(Code{0x55, 0xc3}, Address{0x1000}).description.empty());
}

}  // namespace gcdump
