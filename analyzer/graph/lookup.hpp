// Addresses and type names as people type and paste them.
#pragma once

#include <string_view>
#include <vector>

#include "analyzer/graph/heap.hpp"

namespace gcdump {

/// Hex in either case, with or without 0x, leading zeros or WinDbg's backtick. Throws for anything else.
Address parseAddress(std::string_view text);

/// The object that starts at or contains the address. Throws an Error that says where the address lies
/// instead.
ObjectId objectContaining(const Heap& heap, Address address);

/// The types with instances that a name stands for. Namespaces and spaces may be left out, `+` may stand for
/// a nested type's dot, C#'s keywords for their types, and a generic type's arguments may be missing. The
/// most exact reading that matches anything wins. Throws with suggestions if none does.
std::vector<TypeId> typesNamed(const Heap& heap, std::string_view name);

/// Throws the Error of typesNamed.
[[noreturn]] void refuseTypeName(const Heap& heap, std::string_view name);

/// "gen0", "LOH"
std::string_view generationName(Generation generation);

}  // namespace gcdump
