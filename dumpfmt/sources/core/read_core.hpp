// From a Linux core of a .NET process to a Snapshot.
#pragma once

#include "dumpfmt/sources/open_snapshot.hpp"

namespace gcdump {

/// The Error's text speaks of the core as "it", and the caller puts a name in front.
Snapshot readCore(const std::shared_ptr<const MappedFile>& file, const ImportOptions& options,
                  Values values = Values::Omit);

/// A view of all the memory in the core.
ObjectValues readCoreValues(const std::shared_ptr<const MappedFile>& file);

}  // namespace gcdump
