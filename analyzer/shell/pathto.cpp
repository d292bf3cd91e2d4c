#include <fmt/core.h>

#include "analyzer/graph/retention_path.hpp"
#include "analyzer/report/findings_report.hpp"
#include "analyzer/shell/commands.hpp"
#include "analyzer/shell/shortest_chain.hpp"

namespace gcdump {
namespace {

void runPathTo(ShellSession& session, const ShellArguments& arguments) {
  const Heap& heap = session.heap();
  const ObjectId source = session.objectAt(arguments.operands[0]);
  const ObjectId target = session.objectAt(arguments.operands[1]);
  const std::vector<ObjectId> chain = shortestChain(heap, source, target);
  if (chain.empty()) {
    session.printLine(fmt::format("No path leads from {} to {}.", toHex(heap.snapshot().addressOf(source)),
                                  toHex(heap.snapshot().addressOf(target))));
  } else {
    session.print(pathText(foldChain(heap, chain, "from"), 0, session.style()));
  }
}

}  // namespace

ShellCommand pathToCommand() {
  return {"pathto",
          "",
          "SOURCE TARGET",
          2,
          2,
          "Show a shortest path of references between two objects",
          "pathto 7f12a4000028 7f12a40093f0",
          {},
          runPathTo};
}

}  // namespace gcdump
