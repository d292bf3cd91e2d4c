#include "analyzer/graph/step_name.hpp"

#include "analyzer/graph/retention_path.hpp"

namespace gcdump {

std::string stepName(const Snapshot& snapshot, ObjectId source, ObjectId target, bool showsIndex) {
  if (snapshot.typeOf(source).name == "System.Object[]") {
    const auto found = std::ranges::find_if(
        snapshot.roots, [&](const Root& root) { return root.container == source && root.object == target; });
    if (found != snapshot.roots.end()) return "[static " + qualifiedFieldName(snapshot, found->field) + "]";
  }
  return referenceName(snapshot, source, referenceBetween(snapshot, source, target), showsIndex);
}

}  // namespace gcdump
