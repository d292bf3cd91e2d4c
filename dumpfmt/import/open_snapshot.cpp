#include "dumpfmt/import/open_snapshot.hpp"

namespace gcdump {

Snapshot openSnapshot(const std::shared_ptr<const MappedFile>& file, const ImportOptions& /*options*/) {
  return readDump(file);
}

ObjectValues openValues(const std::shared_ptr<const MappedFile>& file) {
  return readDump(file, Values::Keep).values;
}

}  // namespace gcdump
