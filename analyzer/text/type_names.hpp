// Takes type names apart, and matches names against patterns.
#pragma once

#include <string>
#include <string_view>

namespace gcdump {

/// Whether the type keeps the state of an async method, as the compiler or the runtime has suspended it.
bool holdsAsyncCall(std::string_view typeName);

/// "System.Threading.ThreadLocal.LinkedSlot" of "System.Threading.ThreadLocal<Shop.Order>.LinkedSlot".
std::string withoutTypeArguments(std::string_view name);
/// "LinkedSlot" of the same. Some sources lose a nested class's namespace and outer class.
std::string classNameOf(std::string_view typeName);
/// "Rpc.Client.CallAsync" for the task in which that method is suspended. Otherwise "".
std::string suspendedMethodOf(std::string_view typeName);
/// A closure or a state machine.
inline bool isCompilerMade(std::string_view typeName) {
  return typeName.starts_with('<') || typeName.find(".<") != std::string_view::npos;
}
/// "System.String" of "Dictionary<System.String, Shop.Order>". Empty for what is not looked up by key.
std::string_view keyTypeOf(std::string_view collection);
/// Whether it is, or is made of, a type or a member of one. A program has only so many of those.
bool namesCode(std::string_view typeName);
/// And, of a tuple or the like, whether no part of it is an object or a number that can take any value.
bool namesOnlyCode(std::string_view typeName);
/// Of a type or a field.
bool namesPool(std::string_view name);

/// Only `*` is special, since type names have brackets in them.
bool matchesGlob(std::string_view glob, std::string_view name);

}  // namespace gcdump
