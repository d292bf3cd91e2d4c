// Until dumpfmt/import/live defines these, only recorded processes are listed and dumped.
#include "dumpfmt/import/live/paused_dump.hpp"

namespace gcdump {

[[gnu::weak]] std::optional<DotnetProcess> findDotnetProcess(std::uint32_t) {
  return {};
}
[[gnu::weak]] std::vector<DotnetProcess> listDotnetProcesses() {
  return {};
}
[[gnu::weak]] Snapshot snapshotByPausing(const DotnetProcess&, const PauseOptions&) {
  throw Error("it is not recorded");
}

}  // namespace gcdump
