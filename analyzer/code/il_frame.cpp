#include "analyzer/code/il_frame.hpp"

#include <optional>

namespace gcdump {
namespace {

using metadata::Op;

/// Far above what a compiler makes of a finalizer. Frames are copied at each branch.
constexpr std::size_t kMaxFrameValues = 256;

IlValue constant(std::int64_t number) {
  return {IlValue::Kind::Constant, number};
}

std::optional<bool> areEqual(IlValue one, IlValue other) {
  if (one.kind != IlValue::Kind::Constant || other.kind != IlValue::Kind::Constant) return std::nullopt;
  return one.number == other.number;
}

}  // namespace

IlFrame::IlFrame(const std::vector<IlValue>& arguments) {
  for (const IlValue argument : arguments) variables_.emplace(variables_.size(), argument);
}

bool IlFrame::evaluate(const metadata::Instruction& instruction) {
  const std::int64_t local = ~instruction.operand;
  switch (instruction.op) {
    case Op::Nop:
    case Op::Volatile:
      return true;
    case Op::Ldarg:
    case Op::Ldloc: {
      const auto variable = variables_.find(instruction.op == Op::Ldarg ? instruction.operand : local);
      push(variable != variables_.end() ? variable->second : IlValue{});
      return true;
    }
    case Op::Starg:
    case Op::Stloc:
      store(instruction.op == Op::Starg ? instruction.operand : local);
      return true;
    case Op::Ldnull:
    case Op::LdcI4:
    case Op::LdcI8:
      push(constant(instruction.operand));
      return true;
    case Op::LdcR4:
    case Op::LdcR8:
    case Op::Ldstr:
    case Op::Ldsfld:
      push({});
      return true;
    case Op::Ldflda:
      push({pop().kind == IlValue::Kind::This ? IlValue::Kind::OwnField : IlValue::Kind::Unknown});
      return true;
    case Op::Stfld:
      return popArguments(2).front().kind == IlValue::Kind::This;
    case Op::Initobj:
      return pop().kind == IlValue::Kind::OwnField;
    default:
      return evaluateOperator(instruction.op);
  }
}

bool IlFrame::evaluateOperator(Op op) {
  if (op == Op::Pop) {
    pop();
  } else if (op == Op::Dup) {
    const IlValue top = pop();
    push(top);
    push(top);
  } else if (op == Op::Ceq) {
    const auto equal = areEqual(pop(), pop());
    push(equal ? constant(*equal ? 1 : 0) : IlValue{});
  } else if (op == Op::And) {
    const bool hasZero = areEqual(pop(), constant(0)).value_or(false);
    push(areEqual(pop(), constant(0)).value_or(false) || hasZero ? constant(0) : IlValue{});
  } else if ((op >= Op::Cgt && op <= Op::CltUn) || (op >= Op::Add && op <= Op::Mul) || op == Op::Or ||
             op == Op::Xor) {
    popArguments(2);
    push({});
  } else if ((op >= Op::ConvI1 && op <= Op::ConvU8) || op == Op::ConvI || op == Op::ConvU ||
             op == Op::Ldfld || op == Op::Isinst) {
    pop();
    push({});
  } else {
    return false;
  }
  return true;
}

std::vector<std::int64_t> IlFrame::branch(const metadata::Instruction& instruction) {
  const Op op = instruction.op;
  if (op == Op::Br) return {instruction.operand};
  const IlValue top = pop();
  if (op == Op::Switch) {
    std::vector<std::int64_t> targets = instruction.cases;
    targets.push_back(next);
    return targets;
  }
  const auto equal = areEqual(top, op == Op::Brfalse || op == Op::Brtrue ? constant(0) : pop());
  const bool jumpsIfEqual = op == Op::Brfalse || op == Op::Beq;
  if (!equal || (!jumpsIfEqual && op != Op::Brtrue && op != Op::BneUn)) return {instruction.operand, next};
  return {*equal == jumpsIfEqual ? instruction.operand : next};
}

void IlFrame::push(IlValue value) {
  if (stack_.size() == kMaxFrameValues) throw Error("IL overfills its stack");
  stack_.push_back(value);
}

void IlFrame::store(std::int64_t variable) {
  variables_[variable] = pop();
  if (variables_.size() > kMaxFrameValues) throw Error("IL has too many variables");
}

std::vector<IlValue> IlFrame::popArguments(std::size_t count) {
  if (count > stack_.size()) throw Error("IL takes from an empty stack");
  std::vector<IlValue> arguments(stack_.end() - static_cast<std::ptrdiff_t>(count), stack_.end());
  stack_.resize(stack_.size() - count);
  return arguments;
}

void IlFrame::forgetVariables() {
  std::erase_if(variables_, [](const auto& entry) {
    return entry.first != 0 || entry.second.kind != IlValue::Kind::This;
  });
}

}  // namespace gcdump
