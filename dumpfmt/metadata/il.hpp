// Method bodies and their instructions (ECMA-335 II.25.4 and III).
#pragma once

#include <cstdint>
#include <vector>

#include "dumpfmt/base/cursor.hpp"

namespace gcdump::metadata {

// clang-format off
/// The opcodes that our code names. Those of two bytes keep their 0xfe prefix.
enum class Op : std::uint16_t {
  Nop = 0x00, Ldarg0 = 0x02, Ldloc0 = 0x06, Stloc0 = 0x0a, LdargS = 0x0e, StargS = 0x10, LdlocS = 0x11,
  StlocS = 0x13, Ldnull = 0x14, LdcI4M1 = 0x15, LdcI4S = 0x1f, LdcI4 = 0x20, LdcI8 = 0x21, LdcR4 = 0x22,
  LdcR8 = 0x23, Dup = 0x25, Pop = 0x26, Call = 0x28, Ret = 0x2a, BrS = 0x2b, BltUnS = 0x37, Br = 0x38,
  Brfalse = 0x39, Brtrue = 0x3a, Beq = 0x3b, BneUn = 0x40, BltUn = 0x44, Switch = 0x45, Add = 0x58, Sub = 0x59,
  Mul = 0x5a, And = 0x5f, Or = 0x60, Xor = 0x61, ConvI1 = 0x67, ConvU8 = 0x6e, Callvirt = 0x6f, Ldstr = 0x72,
  Isinst = 0x75, Ldfld = 0x7b, Ldflda = 0x7c, Stfld = 0x7d, Ldsfld = 0x7e, ConvI = 0xd3, Endfinally = 0xdc,
  Leave = 0xdd, LeaveS = 0xde, ConvU = 0xe0, Ceq = 0xfe01, Cgt = 0xfe02, CgtUn = 0xfe03, Clt = 0xfe04,
  CltUn = 0xfe05, Ldarg = 0xfe09, Starg = 0xfe0b, Ldloc = 0xfe0c, Stloc = 0xfe0e, Volatile = 0xfe13,
  Initobj = 0xfe15,
};
// clang-format on

struct Instruction {
  Op op = Op::Nop;
  /// A number, a token, or the offset that a branch leads to.
  std::int64_t operand = 0;
  std::vector<std::int64_t> cases;  ///< The offsets that a switch leads to.
};

/// Reads one instruction from a cursor over a method's code, or throws an Error. Short forms come back as
/// their long ones: `ldarg.1` as Ldarg with operand 1, `br.s` as Br.
Instruction readInstruction(Cursor& code);

struct MethodBody {
  Bytes code;
  std::vector<std::uint32_t> finallyBlocks;  ///< As in Method::finallyBlocks.
};

/// `bytes` start at the body's header, and may run past its end. Throws an Error if they stop short of it.
MethodBody readMethodBody(Bytes bytes);

}  // namespace gcdump::metadata
