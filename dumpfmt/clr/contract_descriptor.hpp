// A description of a runtime's structures: offsets, sizes and globals by name. .NET 10 and later give one of
// themselves. For dumps that lack it, built_in_layouts.hpp has the same facts under the same names.
#pragma once

#include <map>
#include <optional>
#include <string>

#include "dumpfmt/clr/memory.hpp"

namespace gcdump {

/// What a descriptor starts with.
inline constexpr std::string_view kDescriptorMagic{"DNCCDAC\0", 8};

class ContractDescriptor {
 public:
  ContractDescriptor() = default;
  /// Throws an Error if there is no descriptor of a 64-bit runtime at `address`.
  ContractDescriptor(const Memory& memory, Address address);

  /// These add only what is not described yet. A name is "Type.Field", or that of a global.
  void supply(const std::string& name, std::uint64_t value) { values_.try_emplace(name, value); }
  void supply(const ContractDescriptor& other) { values_.insert(other.values_.begin(), other.values_.end()); }

  std::optional<std::uint64_t> findOffset(const std::string& type, const std::string& field) const;
  std::optional<std::uint64_t> findGlobal(const std::string& name) const;
  /// These throw an Error that names what the runtime does not describe.
  std::uint64_t offset(const std::string& type, const std::string& field) const;
  std::uint64_t sizeOf(const std::string& type) const { return offset(type, "!"); }
  /// A constant's value, or a variable's address.
  std::uint64_t global(const std::string& name) const;

  /// .NET 8 keeps statics by module, and has shorter MethodTables and Modules with other ways to the same
  /// facts.
  bool isNet8() const { return findOffset("Module", "DomainLocalModule").has_value(); }

 private:
  std::map<std::string, std::uint64_t> values_;
};

}  // namespace gcdump
