// Whether a description of the runtime fits a dump. Each check follows offsets to something that is known.
#pragma once

#include "dumpfmt/clr/collector_variables.hpp"
#include "dumpfmt/clr/contract_descriptor.hpp"

namespace gcdump {

/// Whether the address is that of the MethodTable that marks free space in the heap.
bool isFreeMethodTable(const Memory& memory, Address address);

/// Each throws an Error that says what does not fit. The first is for a runtime's own descriptor, which can
/// only be incomplete or that of another build. The second is for a built-in layout, and includes the first.
void checkVariables(const Memory& memory, const ContractDescriptor& descriptor);
void checkOffsets(const Memory& memory, const ContractDescriptor& descriptor,
                  const CollectorVariables& collector);

}  // namespace gcdump
