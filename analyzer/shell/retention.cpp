// `dominators` and `objsize`: what an object keeps alive.
#include <fmt/core.h>

#include "analyzer/graph/dominator_tree.hpp"
#include "analyzer/graph/retention_path.hpp"
#include "analyzer/shell/commands.hpp"
#include "analyzer/shell/statistics.hpp"
#include "analyzer/sql/heap_access.hpp"
#include "analyzer/sql/ranking.hpp"
#include "analyzer/text/figures.hpp"

namespace gcdump {
namespace {

constexpr std::uint64_t kDefaultDominatorLimit = 15;

void printRetainers(ShellSession& session, std::string_view title, std::span<const ObjectId> objects,
                    std::size_t all) {
  const Snapshot& snapshot = session.heap().snapshot();
  const DominatorTree& tree = session.heap().dominators();
  const PathTree& paths = session.heap().paths();
  Table table{
      {{"", "Address"}, {"", "Retained", Unit::Count}, {"", "Size", Unit::Count}, {"", std::string(title)}}};
  for (const ObjectId object : objects) {
    const RootId* root = paths.roots.find(object);
    table.rows.push_back(
        {paddedHex(snapshot.addressOf(object)), tree.retainedBytes(object), snapshot.sizeOf(object),
         snapshot.typeOf(object).name + (root != nullptr ? ", " + rootName(snapshot, *root) : "")});
  }
  session.print(table);
  if (all > objects.size())
    session.printLine(fmt::format("{} more. -limit shows them.", formatCount(all - objects.size())));
}

void printDominatorsAbove(ShellSession& session, ObjectId object, std::uint64_t limit) {
  const DominatorTree& tree = session.heap().dominators();
  std::vector<ObjectId> nearest;
  std::size_t all = 0;
  for (; isSome(object); object = tree.dominators[object]) {
    if (all++ <= limit) nearest.push_back(object);
  }
  printRetainers(session, "The object, then what every path to it passes through", nearest, all);
}

void runDominators(ShellSession& session, const ShellArguments& arguments) {
  const Heap& heap = session.heap();
  const DominatorTree& tree = heap.dominators();
  const std::uint64_t limit = arguments.limit(kDefaultDominatorLimit);
  const ObjectId object =
      arguments.operands.empty() ? kNone<ObjectId> : session.objectAt(arguments.operands.front());
  if (isSome(object) && !heap.paths().isLive(object))
    return session.printLine("It is garbage, so it retains nothing.");
  const std::span<const ObjectId> below = DominatedIndex::of(heap).below(object);

  if (arguments.has("-stat")) {
    Statistics statistics(heap.snapshot());
    const auto& types = heap.snapshot().objects.types;
    for (const ObjectId child : below) statistics.add(types[child], {1, tree.retainedBytes(child)});
    return statistics.print(session);
  }
  if (isSome(object)) printDominatorsAbove(session, object, limit);
  if (below.empty()) return;
  Ranking ranking(limit);
  for (const ObjectId child : below) ranking.offer({tree.retainedBytes(child), child});
  std::vector<ObjectId> largest;
  for (const RankedObject& child : ranking.take()) largest.push_back(child.object);
  if (isSome(object)) session.print("\n");
  printRetainers(session, isSome(object) ? "What it alone keeps alive" : "What no single object keeps alive",
                 largest, below.size());
}

void runObjSize(ShellSession& session, const ShellArguments& arguments) {
  const Heap& heap = session.heap();
  const Snapshot& snapshot = heap.snapshot();
  const ObjectId object = session.objectAt(arguments.operands.front());
  if (!arguments.has("-retained")) {
    const BitSet<ObjectId> reached = reachableFrom(snapshot.objects, std::span(&object, 1));
    const bool isShort = arguments.has("-short");
    Statistics statistics(snapshot);
    AddressMemo addresses;
    reached.forEach([&](ObjectId each) {
      statistics.add(each);
      if (isShort) session.printAddress(addresses.of(snapshot, each));
    });
    if (isShort) return;
    statistics.print(session);
    session.printLine(fmt::format("Reachable: {} bytes", formatCount(statistics.total().bytes)));
  }
  session.printLine(
      fmt::format("Retained:  {} bytes, {}", formatCount(heap.dominators().retainedBytes(object)),
                  heap.paths().isLive(object) ? "which would be freed with it" : "since it is garbage"));
}

}  // namespace

ShellCommand dominatorsCommand() {
  return {"dominators",
          "",
          "[ADDRESS]",
          0,
          1,
          "Show the largest retainers, or those above and below an object",
          "dominators 7f12a4000028",
          {{"-stat", "", "Add up by type what the objects below it retain"},
           {"-limit", "N", "List at most N; 15 by default"}},
          runDominators};
}

ShellCommand objSizeCommand() {
  return {"objsize",
          "",
          "ADDRESS",
          1,
          1,
          "Add up what an object reaches, and what it alone keeps alive",
          "objsize 7f12a4000028",
          {{"-retained", "", "Only the retained size, which takes no search"},
           {"-short", "", "Only the addresses of what it reaches"},
           {"-stat"},
           {"-summary"}},
          runObjSize};
}

}  // namespace gcdump
