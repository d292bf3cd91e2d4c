#include "dumpfmt/metadata/il.hpp"

#include "tests/support/catch.hpp"

namespace gcdump::metadata {

TEST_CASE("short instructions read as their long forms, with absolute targets") {
  const std::vector<std::uint8_t> il = {0x03, 0x15, 0x13, 0x09, 0x2c, 0xfa, 0xfe, 0x01, 0x45, 1,
                                        0,    0,    0,    2,    0,    0,    0,    0x28, 1};
  Cursor code(std::as_bytes(std::span(il)), "IL");
  for (const auto& [op, operand] :
       {std::pair{Op::Ldarg, 1}, {Op::LdcI4, -1}, {Op::Stloc, 9}, {Op::Brfalse, 0}, {Op::Ceq, 0}}) {
    const Instruction instruction = readInstruction(code);
    CHECK(instruction.op == op);
    CHECK(instruction.operand == operand);
  }
  CHECK(readInstruction(code).cases == std::vector<std::int64_t>{19});
  CHECK_THROWS_AS(readInstruction(code), Error);
}

TEST_CASE("a fat body has its finally blocks") {
  const std::vector<std::uint8_t> bytes = {
      0x0b, 0x30, 8, 0,    5,    0, 0, 0, 0, 0, 0, 0,  // A header with sections, and five bytes of code.
      0xde, 2,    0, 0xdc, 0x2a, 0, 0, 0,              // The code, padded.
      1,    28,   0, 0,                                // Two small clauses:
      0,    0,    0, 0,    1,    1, 0, 1, 0, 0, 0, 0,  // a catch,
      2,    0,    0, 0,    2,    3, 0, 1, 0, 0, 0, 0,  // and a finally.
  };
  const Bytes whole = std::as_bytes(std::span(bytes));
  const MethodBody body = readMethodBody(whole);
  CHECK(body.code.size() == 5);
  CHECK(body.finallyBlocks == std::vector<std::uint32_t>{0, 2, 3});
  CHECK_THROWS_AS(readMethodBody(whole.first(whole.size() - 1)), Error);
}

}  // namespace gcdump::metadata
