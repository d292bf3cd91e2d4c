#pragma once

#include <string>

#include "dumpfmt/model/snapshot.hpp"

namespace gcdump {

/// The name of the first reference from `source` to `target`, as referenceName gives it. A collectible type's
/// statics are slots of an ordinary array, and here get their names back, which may cost a scan of the roots.
std::string stepName(const Snapshot& snapshot, ObjectId source, ObjectId target, bool showsIndex);

}  // namespace gcdump
