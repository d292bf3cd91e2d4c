// The MethodTable of .NET 8, which keeps what only some types need in optional members after its vtable.
#pragma once

#include "dumpfmt/clr/memory.hpp"

namespace gcdump {

class Net8MethodTable {
 public:
  enum class Statics : std::uint8_t {
    InModule,  ///< In the block that a module's ordinary types share.
    Numbered,  ///< Collectible and emitted types: in a table of the module's, by a number in the EEClass.
    Generic,   ///< In the same table, by `genericStaticsNumber`.
  };

  Net8MethodTable(const Memory& memory, Address address)
      : memory_(memory), address_(address), head_(memory.read<Head>(address)) {}

  /// The module that holds it, which for an instantiation need not be the one that defines it.
  Address loaderModule() const { return head_.loaderModule; }
  Address definingModule() const;
  std::uint32_t typeDefRow() const;
  Statics statics() const;
  std::uint64_t genericStaticsNumber() const;

 private:
  struct Head {
    std::uint32_t flags, baseSize;
    std::uint16_t slotFlags, row, virtualCount, interfaceCount;
    Address parent, loaderModule;
  };

  /// The place of the next optional slot, after those of `slots` that the type has.
  Address slotAfter(std::uint16_t slots) const;
  Address optionalMembers() const;

  const Memory& memory_;
  Address address_;
  Head head_;
};

}  // namespace gcdump
