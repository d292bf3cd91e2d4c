// What the DAC's child process is asked about modules, types and methods.
#pragma once

#include "dumpfmt/clr/runtime.hpp"
#include "dumpfmt/sources/dac/dac.hpp"

namespace gcdump {

struct DacModule {
  Address address{};
  Address image{};
  Address metadata{};
  std::uint64_t metadataSize = 0;
  bool isDynamic = false;
};

struct DacType {
  Address methodTable{};
  Address module{};  ///< Null for what is no MethodTable.
  Address holder{};  ///< The module that holds it: another one for some instantiations.
  Address parent{};
  std::uint32_t token = 0;
  Address loaderObject{};
  Address staticBase{};
  bool hasFields = false;
};

/// In the order of loading: CoreLib, the entry assembly, the rest.
std::vector<DacModule> askModules(Dac& dac);

/// The module's own types and the instantiations that it holds.
std::vector<DacType> askTypesOf(Dac& dac, Address module);

/// Without a `holder`, its statics are left out.
DacType askType(Dac& dac, Address methodTable, Address holder = {});

std::vector<RuntimeField> askFields(Dac& dac, Address methodTable);

/// The MethodDesc behind managed code or a precode stub, or null.
Address askMethodAt(Dac& dac, Address code);

CodeRange askNativeCode(Dac& dac, Address module, std::uint32_t token);

}  // namespace gcdump
