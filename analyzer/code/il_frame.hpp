// What is known of a method's stack and variables on one path through its IL.
#pragma once

#include <cstdint>
#include <map>
#include <vector>

#include "dumpfmt/metadata/il.hpp"

namespace gcdump {

struct IlValue {
  enum class Kind : std::uint8_t {
    Unknown,
    Constant,
    This,      ///< The object being finalized.
    OwnField,  ///< The address of one of its fields.
  };

  Kind kind = Kind::Unknown;
  std::int64_t number = 0;
};

/// Throws an Error on IL that takes more from the stack than it put there, or that overfills it.
class IlFrame {
 public:
  explicit IlFrame(const std::vector<IlValue>& arguments);

  /// Runs an instruction that neither calls nor branches. Returns false if it may have an effect that
  /// outlasts the dying object.
  bool evaluate(const metadata::Instruction& instruction);
  /// Takes a branch's operands, and returns the offsets at which the path may go on.
  std::vector<std::int64_t> branch(const metadata::Instruction& instruction);

  void push(IlValue value);
  std::vector<IlValue> popArguments(std::size_t count);
  /// For after code that this path did not follow, and that may have assigned them.
  void forgetVariables();

  std::int64_t next = 0;  ///< The offset of the next instruction.

 private:
  IlValue pop() { return popArguments(1).front(); }
  void store(std::int64_t variable);
  bool evaluateOperator(metadata::Op op);

  std::vector<IlValue> stack_;
  std::map<std::int64_t, IlValue> variables_;  ///< Arguments count from 0 up, and locals from -1 down.
};

}  // namespace gcdump
