// Where a type's reference and struct statics start. From .NET 9 on the DAC says so. On .NET 8 it knows only
// the block that a module's ordinary types share, and we follow the runtime's tables to the others.
#pragma once

#include "dumpfmt/sources/dac/type_questions.hpp"

namespace gcdump {

/// Both are null until the statics are allocated.
Address askStaticBase(Dac& dac, const DacType& type);
Address askThreadStaticBase(Dac& dac, const DacType& type, Address thread);

}  // namespace gcdump
