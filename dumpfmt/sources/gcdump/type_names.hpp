// Type names in .gcdump files, which lose a nested type's outer class or misplace its type arguments.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <unordered_map>

namespace gcdump {

/// Spells a .gcdump's type name like Type::name, as far as that can be done from the name alone. It does not
/// depend on what else the file holds, so two files always agree.
std::string normalizeGcDumpTypeName(std::string_view name);

/// The renames, from old name to new, that make a comparison line up when it mixes .gcdump files with exact
/// sources. Apply them to the types of every side, and add up those that then share a name.
///
/// `Entry<K, V>[]` becomes `System.Collections.Generic.Dictionary<K, V>.Entry[]` if that is the only exact
/// name that it can stand for. Where there are several, the file has merged them, and they all take its name.
std::unordered_map<std::string, std::string> matchTypeNames(std::span<const std::string> gcDumpNames,
                                                            std::span<const std::string> exactNames);

}  // namespace gcdump
