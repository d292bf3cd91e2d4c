// Where a runtime keeps the reference and struct statics of its types.
#pragma once

#include <memory>

#include "dumpfmt/clr/contract_descriptor.hpp"

namespace gcdump {

/// The members are those of Runtime.
class StaticStorage {
 public:
  StaticStorage() = default;
  StaticStorage(const StaticStorage&) = delete;
  StaticStorage& operator=(const StaticStorage&) = delete;
  virtual ~StaticStorage() = default;

  /// Call it for each thread before asking for that thread's statics.
  virtual void noteThread(Address /*thread*/) {}
  virtual bool mayHaveStatics(Address /*methodTable*/) const { return true; }
  virtual Address staticBase(Address methodTable) const = 0;
  virtual Address threadStaticBase(Address methodTable, Address thread) const = 0;
  virtual Address threadStorageSlot(Address /*thread*/) const { return {}; }
};

/// Both must outlive the result.
std::unique_ptr<StaticStorage> openStaticStorage(const Memory& memory, const ContractDescriptor& descriptor);

}  // namespace gcdump
