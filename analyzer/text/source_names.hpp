// Compiler-made names as the source read. The results carry no ordinals, so they survive unrelated edits.
#pragma once

#include <string>
#include <string_view>

namespace gcdump {

/// "<Total>k__BackingField" is "Total", "<>4__this" is "this", "<order>5__2" is "order". Takes dotted paths
/// too.
std::string sourceFieldName(std::string_view name);

/// "Shop.Cart.<>c__DisplayClass3_0" is "Shop.Cart.{closure}", "Shop.Cart.<PayAsync>d__5" is
/// "Shop.Cart.{PayAsync}".
std::string sourceTypeName(std::string_view name);

/// "Shop.Cart.Pay". A lambda is "lambda in Shop.Cart.Pay", and a state machine's MoveNext is its method.
std::string sourceMethodName(std::string_view typeName, std::string_view methodName);

/// Without namespaces, in type arguments too: "Dictionary<String, Order>".
std::string shortTypeName(std::string_view name);

}  // namespace gcdump
