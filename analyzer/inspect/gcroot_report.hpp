// The answers of `gcroot`, for the subcommand and the shell. Text or JSON.
#pragma once

#include "analyzer/inspect/holders_of.hpp"
#include "analyzer/report/format.hpp"

namespace gcdump {

std::string gcrootReport(const Heap& heap, Address address, const RootSearch& search, Format format,
                         const Style& style);

std::string gcrootTypeReport(const Heap& heap, std::string_view typeName, const RootSearch& search,
                             Format format, const Style& style);

/// For an address in `earlier`: what became of that object in `heap`. Throws unless one recorder took both.
std::string gcrootFromReport(const Heap& earlier, Address address, const Heap& heap, const RootSearch& search,
                             Format format, const Style& style);

}  // namespace gcdump
