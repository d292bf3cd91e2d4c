#include "analyzer/code/finalizer_verdict.hpp"

#include <algorithm>
#include <map>

#include "analyzer/code/il_frame.hpp"

namespace gcdump {
namespace {

using metadata::Instruction;
using metadata::Op;

/// What cannot be shown to do nothing within these limits counts as doing something, so loops always do.
constexpr int kMaxSteps = 20'000, kMaxCallDepth = 32;

bool isMethod(const Method& method, std::string_view type, std::string_view name) {
  return method.typeName == type && method.name == name;
}

/// Methods of the framework that change nothing outside the dying object.
bool isHarmless(const Method& method, std::span<const IlValue> arguments) {
  const IlValue::Kind first = arguments.empty() ? IlValue::Kind::Unknown : arguments.front().kind;
  if (method.typeName == "System.Threading.Interlocked" || method.typeName == "System.Threading.Volatile") {
    return first == IlValue::Kind::OwnField;
  }
  if (isMethod(method, "System.GC", "SuppressFinalize")) return first == IlValue::Kind::This;
  return isMethod(method, "System.Object", "Finalize") || isMethod(method, "System.GC", "KeepAlive") ||
         (method.typeName == "System.IntPtr" && method.name.starts_with("op_"));
}

// NOLINTBEGIN(misc-no-recursion): kMaxCallDepth bounds it.

/// Runs every path through a finalizer over what little is known of the values.
class FinalizerJudge {
 public:
  FinalizerJudge(const Snapshot& snapshot, TypeId receiver) : snapshot_(snapshot) {
    for (const FinalizerCall& call : snapshot.finalizerCalls) {
      if (call.receiver == receiver) callees_[{call.caller, call.token}] = call.callee;
    }
  }

  bool doesNothing(MethodId id, const std::vector<IlValue>& arguments, int depth) {
    if (!snapshot_.methods.contains(id)) return false;
    const Method& method = snapshot_.methods[id];
    if (isHarmless(method, arguments)) return true;
    if (std::ranges::find(methods_, id) == methods_.end()) methods_.push_back(id);
    if (method.il.empty() || depth > kMaxCallDepth) return false;

    std::vector<IlFrame> paths = {IlFrame(arguments)};
    while (!paths.empty()) {
      if (++steps_ > kMaxSteps || !step(id, paths, depth)) return false;
    }
    return true;
  }

  std::vector<MethodId> takeMethods() { return std::move(methods_); }

 private:
  /// Runs one instruction of the last path. Returns false if it may have an effect.
  bool step(MethodId id, std::vector<IlFrame>& paths, int depth) {
    const Method& method = snapshot_.methods[id];
    IlFrame frame = std::move(paths.back());
    paths.pop_back();
    const std::int64_t offset = frame.next;
    Cursor code(std::as_bytes(std::span(method.il)), "IL");
    const Instruction instruction = metadata::readInstruction(code.seek(offset));
    frame.next = static_cast<std::int64_t>(code.offset());

    if (instruction.op == Op::Ret || instruction.op == Op::Endfinally) return true;
    if (instruction.op == Op::Leave) {
      leave(method, offset, instruction.operand, frame, paths);
    } else if (instruction.op == Op::Call || instruction.op == Op::Callvirt) {
      if (!call(id, instruction, frame, depth)) return false;
    } else if (instruction.op >= Op::Br && instruction.op <= Op::Switch) {
      for (const std::int64_t target : frame.branch(instruction)) fork(frame, target, paths);
      return true;
    } else if (!frame.evaluate(instruction)) {
      return false;
    }
    paths.push_back(std::move(frame));
    return true;
  }

  void fork(const IlFrame& frame, std::int64_t target, std::vector<IlFrame>& paths) {
    if (++steps_ <= kMaxSteps) paths.emplace_back(frame).next = target;
  }

  /// Catch blocks are left out: nothing on a path without effects throws.
  void leave(const Method& method, std::int64_t from, std::int64_t to, IlFrame& frame,
             std::vector<IlFrame>& paths) {
    const std::vector<std::uint32_t>& blocks = method.finallyBlocks;
    for (std::size_t block = 0; block + 2 < blocks.size(); block += 3) {
      const auto covers = [&](std::int64_t offset) {
        return offset >= blocks[block] && offset < blocks[block + 1];
      };
      if (!covers(from) || covers(to)) continue;
      fork(frame, blocks[block + 2], paths);
      frame.forgetVariables();
    }
    frame.next = to;
  }

  bool call(MethodId caller, const Instruction& instruction, IlFrame& frame, int depth) {
    const auto callee = callees_.find({caller, instruction.operand});
    if (callee == callees_.end() || !snapshot_.methods.contains(callee->second)) return false;
    const Method& method = snapshot_.methods[callee->second];
    const auto arguments = frame.popArguments(std::size_t{method.parameterCount} + (method.isStatic ? 0 : 1));
    // Calls were resolved for the dying object alone.
    if (!method.isStatic && arguments.front().kind != IlValue::Kind::This) return false;
    if (method.returnsValue) frame.push({});
    return doesNothing(callee->second, arguments, depth + 1);
  }

  const Snapshot& snapshot_;
  std::map<std::pair<MethodId, std::int64_t>, MethodId> callees_;
  std::vector<MethodId> methods_;
  int steps_ = 0;
};

// NOLINTEND(misc-no-recursion)

}  // namespace

FinalizerVerdict judgeFinalizer(const Snapshot& snapshot, TypeId type) {
  const MethodId finalizer = snapshot.types[type].finalizer;
  if (!isSome(finalizer) || snapshot.methods[finalizer].il.empty()) return {};
  // The collector frees a weak reference's handle itself, in place of the empty finalizer.
  const std::string& declaring = snapshot.methods[finalizer].typeName;
  if (declaring == "System.WeakReference" || declaring.starts_with("System.WeakReference<")) {
    return {FinalizerEffect::Something, {finalizer}};
  }
  FinalizerJudge judge(snapshot, type);
  try {
    const bool doesNothing = judge.doesNothing(finalizer, {{IlValue::Kind::This}}, 0);
    return {doesNothing ? FinalizerEffect::Nothing : FinalizerEffect::Something, judge.takeMethods()};
  } catch (const Error&) {
    return {};
  }
}

}  // namespace gcdump
