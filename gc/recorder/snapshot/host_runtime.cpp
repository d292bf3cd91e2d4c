#include "gc/recorder/snapshot/host_runtime.hpp"

#include <unistd.h>

#include "dumpfmt/clr/contract_runtime.hpp"
#include "dumpfmt/clr/versions.hpp"
#include "gc/interface/engine.hpp"
#include "gc/interface/libraries.hpp"

namespace gcdump {

HostRuntime::HostRuntime(const void* code, int major, const CollectorVariables* variables)
    : place{toAddress(baseOfCode(code)), toAddress(variables), major, Target{},
            static_cast<std::uint64_t>(getpagesize())} {
  if (major >= kFirstSelfDescribingMajor)
    contractDescriptor = toAddress(symbolBeside(code, kContractDescriptorSymbol));
}

ContractDescriptor HostRuntime::describe(const Memory& memory) const {
  if (contractDescriptor != Address{}) return {memory, contractDescriptor};
  try {
    return findRuntimeLayout(memory, place);
  } catch (const Error& error) {
    throw Error(std::string("the recorder cannot make out this build of .NET: ") + error.what());
  }
}

}  // namespace gcdump
