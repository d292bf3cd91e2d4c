// Server GC has a handle table for each processor. Before .NET 11 the DAC reads only as many of them as there
// are heaps, and DATAS takes heaps away while their tables are still in use.
#pragma once

#include "dumpfmt/import/dac/data_target.hpp"

namespace gcdump {

struct HandleTables {
  std::uint32_t count = 0;  ///< 0 if they were not found.
  Address heapCountVariable{};
};

HandleTables findHandleTables(const DacTarget& target, std::uint32_t heapCount);

}  // namespace gcdump
