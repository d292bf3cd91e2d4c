#include "dumpfmt/capture/finalizers.hpp"

#include <set>

#include "dumpfmt/metadata/il.hpp"

namespace gcdump {
namespace {

using metadata::Token;

/// A finalizer that does nothing stays far below these.
constexpr std::size_t kMaxFollowedMethods = 64;
constexpr std::uint32_t kMaxBodySize = 16 << 10, kMaxNativeSize = 4 << 10;
constexpr std::uint32_t kIsVirtual = 0x40, kIsNewSlot = 0x100;

std::uint32_t flagsOf(const MethodKey& method) {
  return method.module->definitions.value(method.token, metadata::kMethodFlags);
}

class FinalizerReader {
 public:
  FinalizerReader(TypeSystem& types, MethodCatalog& methods, const LoadedType& type, Snapshot& snapshot)
      : types_(types), methods_(methods), snapshot_(snapshot), chain_(types.chainOf(type)) {}

  MethodId read(TypeId receiver) {
    const auto inherited = findDeclared(*chain_.back(), "Finalize", {.hasThis = true});
    if (!inherited) return kNone<MethodId>;
    std::vector<MethodKey> pending = {overrideOf(*inherited)};
    for (std::size_t next = 0; next < std::min(pending.size(), kMaxFollowedMethods); ++next) {
      const MethodKey caller = pending[next];
      const MethodId callerId = methods_.idOf(caller);
      addCode(caller, snapshot_.methods[callerId]);
      for (const auto& [token, isVirtual] : callsIn(snapshot_.methods[callerId].il)) {
        const MethodKey callee = resolve(caller, token, isVirtual);
        snapshot_.finalizerCalls.push_back({receiver, callerId, token, methods_.idOf(callee)});
        if (std::ranges::find(pending, callee) == pending.end()) pending.push_back(callee);
      }
    }
    listDisposeMethods();
    return methods_.idOf(pending.front());
  }

 private:
  /// They tell a type whose finalizer is a last resort from one that is meant to be finalized.
  void listDisposeMethods() {
    for (const LoadedType* type : chain_) {
      for (const Token token : type->definitions().methodsOf(type->runtime.token)) {
        const MethodKey method{type->module, token, type};
        if (isDisposeMethod(method.name())) methods_.idOf(method);
      }
    }
  }

  void addCode(const MethodKey& key, Method& method) {
    const std::uint32_t rva = key.module->definitions.value(key.token, metadata::kMethodRva);
    if (!method.il.empty() || rva == 0 || !key.module->peImage) return;
    try {
      metadata::MethodBody body = metadata::readMethodBody(key.module->peImage->at(rva, kMaxBodySize));
      method.il.assign(asText(body.code).begin(), asText(body.code).end());
      method.finallyBlocks = std::move(body.finallyBlocks);
    } catch (const Error&) {
      return;  // A method without IL is never judged to do nothing.
    }
    if (key.owner == nullptr) return;
    const CodeRange code = types_.runtime().nativeCode(key.owner->handle, key.token);
    method.nativeCode = types_.memory().array<std::uint8_t>(code.start, std::min(code.size, kMaxNativeSize));
    method.nativeAddress = code.start;
  }

  /// Each token that is called, and whether virtually. One that is called both ways has no single callee.
  static std::map<Token, bool> callsIn(std::span<const std::uint8_t> il) {
    std::map<Token, bool> calls;
    std::set<Token> mixed;
    try {
      for (Cursor code(std::as_bytes(il), "IL"); code.remaining() > 0;) {
        const metadata::Instruction instruction = metadata::readInstruction(code);
        const bool isVirtual = instruction.op == metadata::Op::Callvirt;
        if (!isVirtual && instruction.op != metadata::Op::Call) continue;
        const auto call = calls.try_emplace(instruction.operand, isVirtual).first;
        if (call->second != isVirtual) mixed.insert(call->first);
      }
    } catch (const Error&) {
      return {};
    }
    std::erase_if(calls, [&](const auto& call) { return mixed.contains(call.first); });
    return calls;
  }

  MethodKey resolve(const MethodKey& caller, Token token, bool isVirtual) const {
    const metadata::Definitions& definitions = caller.module->definitions;
    const Token generic = definitions.value(token, metadata::kMethodSpecMethod);
    const MethodKey named{caller.module, generic != 0 ? generic : token};
    const Token declaring = genericDefinitionOf(definitions, named.declaringType());
    const std::vector<std::string> names = definitions.nestedNames(declaring);
    const auto owner = std::ranges::find_if(chain_, [&](const LoadedType* type) {
      return type->definitions().nestedNames(type->runtime.token) == names;
    });
    if (owner == chain_.end()) return named;
    const auto signature = MethodKey{named.module, named.token, *owner}.signature();
    // A reference may name a class that only inherits the method.
    for (auto type = owner; signature && type != chain_.end(); ++type) {
      const auto declared = findDeclared(**type, named.name(), *signature);
      if (declared) return isVirtual ? overrideOf(*declared) : *declared;
    }
    return named;
  }

  static std::optional<MethodKey> findDeclared(const LoadedType& type, std::string_view name,
                                               const metadata::MethodSignature& signature) {
    for (const Token token : type.definitions().methodsOf(type.runtime.token)) {
      const MethodKey method{type.module, token, &type};
      if (method.name() == name && method.signature() == signature) return method;
    }
    return std::nullopt;
  }

  /// What a virtual call of `method` reaches in the receiver.
  MethodKey overrideOf(MethodKey method) const {
    const auto signature = method.signature();
    if ((flagsOf(method) & kIsVirtual) == 0 || !signature) return method;
    for (auto type = std::ranges::find(chain_, method.owner); type != chain_.begin();) {
      const auto candidate = findDeclared(**--type, method.name(), *signature);
      if (!candidate || (flagsOf(*candidate) & kIsVirtual) == 0) continue;
      if ((flagsOf(*candidate) & kIsNewSlot) != 0) break;
      method = *candidate;
    }
    return method;
  }

  TypeSystem& types_;
  MethodCatalog& methods_;
  Snapshot& snapshot_;
  const std::vector<const LoadedType*> chain_;
};

}  // namespace

MethodId captureFinalizer(TypeSystem& types, MethodCatalog& methods, const LoadedType& type, TypeId id,
                          Snapshot& snapshot) {
  return type.head.hasFinalizer() ? FinalizerReader(types, methods, type, snapshot).read(id)
                                  : kNone<MethodId>;
}

}  // namespace gcdump
