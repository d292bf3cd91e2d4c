// The description that .NET 10 and later give of their own structures: offsets, sizes and globals by name.
#pragma once

#include <map>
#include <optional>
#include <string>

#include "dumpfmt/clr/memory.hpp"

namespace gcdump {

class ContractDescriptor {
 public:
  /// Throws an Error if there is no descriptor of a 64-bit runtime at `address`.
  ContractDescriptor(const Memory& memory, Address address);

  std::optional<std::uint64_t> findOffset(const std::string& type, const std::string& field) const;
  /// These throw an Error that names what the runtime does not describe.
  std::uint64_t offset(const std::string& type, const std::string& field) const;
  std::uint64_t sizeOf(const std::string& type) const { return offset(type, "!"); }
  /// A constant's value, or a variable's address.
  std::uint64_t global(const std::string& name) const;

 private:
  std::map<std::string, std::uint64_t> values_;  ///< By "Type.Field", or a global's name.
};

}  // namespace gcdump
