#include "dumpfmt/metadata/il.hpp"

#include <array>

#include "dumpfmt/base/ids.hpp"

namespace gcdump::metadata {
namespace {

enum class Operand : std::uint8_t { U8, I8, U16, U32, I32, I64 };

struct OperandRange {
  std::uint16_t first, last;
  Operand operand;
};

/// The opcodes that take an operand, but for `switch`.
constexpr auto kOperands = std::to_array<OperandRange>({
    {0x0e, 0x13, Operand::U8},      {0x1f, 0x1f, Operand::I8},      {0x20, 0x20, Operand::I32},
    {0x21, 0x21, Operand::I64},     {0x22, 0x22, Operand::U32},     {0x23, 0x23, Operand::I64},
    {0x27, 0x29, Operand::U32},     {0x2b, 0x37, Operand::I8},      {0x38, 0x44, Operand::I32},
    {0x6f, 0x75, Operand::U32},     {0x79, 0x79, Operand::U32},     {0x7b, 0x81, Operand::U32},
    {0x8c, 0x8d, Operand::U32},     {0x8f, 0x8f, Operand::U32},     {0xa3, 0xa5, Operand::U32},
    {0xc2, 0xc2, Operand::U32},     {0xc6, 0xc6, Operand::U32},     {0xd0, 0xd0, Operand::U32},
    {0xdd, 0xdd, Operand::I32},     {0xde, 0xde, Operand::I8},      {0xfe06, 0xfe07, Operand::U32},
    {0xfe09, 0xfe0e, Operand::U16}, {0xfe12, 0xfe12, Operand::U8},  {0xfe15, 0xfe16, Operand::U32},
    {0xfe19, 0xfe19, Operand::U8},  {0xfe1c, 0xfe1c, Operand::U32},
});

/// A run of opcodes that stands for `op` with the operands from `firstOperand` up.
struct ImplicitForm {
  Op first;
  int count;
  Op op;
  int firstOperand;
};

constexpr auto kImplicitForms = std::to_array<ImplicitForm>({
    {Op::Ldarg0, 4, Op::Ldarg, 0},
    {Op::Ldloc0, 4, Op::Ldloc, 0},
    {Op::Stloc0, 4, Op::Stloc, 0},
    {Op::LdcI4M1, 10, Op::LdcI4, -1},
});

constexpr auto kShortForms = std::to_array<std::pair<Op, Op>>({
    {Op::LdargS, Op::Ldarg},
    {Op::StargS, Op::Starg},
    {Op::LdlocS, Op::Ldloc},
    {Op::StlocS, Op::Stloc},
    {Op::LdcI4S, Op::LdcI4},
    {Op::LeaveS, Op::Leave},
});

constexpr std::uint8_t kTwoByteOpcode = 0xfe;
constexpr std::uint8_t kFormatMask = 3, kTinyFormat = 2, kFatFormat = 3, kHasSections = 8;
constexpr std::uint8_t kIsClauseTable = 1, kIsFatSection = 0x40, kHasMoreSections = 0x80;
constexpr std::uint32_t kFinallyClause = 2;

std::int64_t readOperand(Cursor& code, Op op) {
  for (const OperandRange& range : kOperands) {
    if (raw(op) < range.first || raw(op) > range.last) continue;
    switch (range.operand) {
      case Operand::U8:
        return code.read<std::uint8_t>();
      case Operand::I8:
        return code.read<std::int8_t>();
      case Operand::U16:
        return code.read<std::uint16_t>();
      case Operand::U32:
        return code.read<std::uint32_t>();
      case Operand::I32:
        return code.read<std::int32_t>();
      case Operand::I64:
        return code.read<std::int64_t>();
    }
  }
  return 0;
}

Instruction longFormOf(Op op, std::int64_t operand) {
  for (const ImplicitForm& form : kImplicitForms) {
    const int index = raw(op) - raw(form.first);
    if (index >= 0 && index < form.count) return {form.op, form.firstOperand + index};
  }
  for (const auto& [shortForm, longForm] : kShortForms) {
    if (op == shortForm) return {longForm, operand};
  }
  const bool isShortBranch = op >= Op::BrS && op <= Op::BltUnS;
  return {isShortBranch ? static_cast<Op>(raw(op) - raw(Op::BrS) + raw(Op::Br)) : op, operand};
}

template <class Offset, class Length>
void readClauses(Bytes table, std::vector<std::uint32_t>& finallyBlocks) {
  Cursor cursor(table, "a table of exception clauses");
  while (cursor.remaining() > 0) {
    const auto kind = cursor.read<Offset>();
    const auto tryStart = cursor.read<Offset>();
    const std::uint32_t tryEnd = tryStart + cursor.read<Length>();
    const auto handler = cursor.read<Offset>();
    cursor.take(sizeof(Length) + sizeof(std::uint32_t));
    if (kind == kFinallyClause) finallyBlocks.insert(finallyBlocks.end(), {tryStart, tryEnd, handler});
  }
}

}  // namespace

Instruction readInstruction(Cursor& code) {
  std::uint16_t opcode = code.read<std::uint8_t>();
  if (opcode == kTwoByteOpcode) opcode = opcode << 8 | code.read<std::uint8_t>();
  Instruction instruction = longFormOf(Op{opcode}, readOperand(code, Op{opcode}));
  if (instruction.op == Op::Switch) {
    for (auto count = code.read<std::uint32_t>(); count > 0; --count) {
      instruction.cases.push_back(code.read<std::int32_t>());
    }
  }
  const auto next = static_cast<std::int64_t>(code.offset());
  for (std::int64_t& target : instruction.cases) target += next;
  if ((instruction.op >= Op::Br && instruction.op <= Op::BltUn) || instruction.op == Op::Leave) {
    instruction.operand += next;
  }
  return instruction;
}

MethodBody readMethodBody(Bytes bytes) {
  Cursor cursor(bytes, "a method body");
  const auto flags = cursor.read<std::uint8_t>();
  if ((flags & kFormatMask) == kTinyFormat) return {.code = cursor.take(flags >> 2)};
  if ((flags & kFormatMask) != kFatFormat) cursor.fail("has an unknown header");
  const std::size_t headerWords = cursor.read<std::uint8_t>() >> 4;
  const auto codeSize = cursor.seek(4).read<std::uint32_t>();
  MethodBody body{.code = cursor.seek(headerWords * 4).take(codeSize)};
  for (bool hasMore = (flags & kHasSections) != 0; hasMore;) {
    const auto header = cursor.seek((cursor.offset() + 3) / 4 * 4).read<std::uint32_t>();
    const bool isFat = (header & kIsFatSection) != 0;
    // Some compilers leave the section's header out of its size.
    const std::uint32_t clauseSize = isFat ? 24 : 12;
    const std::uint32_t size = isFat ? header >> 8 : header >> 8 & 0xff;
    const Bytes table = cursor.take(size - size % clauseSize);
    if ((header & kIsClauseTable) == 0) cursor.fail("has an unknown section");
    if (isFat) {
      readClauses<std::uint32_t, std::uint32_t>(table, body.finallyBlocks);
    } else {
      readClauses<std::uint16_t, std::uint8_t>(table, body.finallyBlocks);
    }
    hasMore = (header & kHasMoreSections) != 0;
  }
  return body;
}

}  // namespace gcdump::metadata
