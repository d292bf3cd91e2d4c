#include "analyzer/graph/referrers.hpp"

#include <fmt/core.h>

#include "analyzer/graph/retention_path.hpp"
#include "analyzer/shell/commands.hpp"
#include "analyzer/shell/statistics.hpp"
#include "analyzer/text/figures.hpp"

namespace gcdump {
namespace {

constexpr std::uint64_t kDefaultReferrerLimit = 30;

/// Returns how many references and roots there are, listed or not.
std::uint64_t listReferrers(const Heap& heap, ObjectId object, std::uint64_t limit, Table& table) {
  const Snapshot& snapshot = heap.snapshot();
  const std::span<const ObjectId> sources = heap.referrers().of(object);
  std::uint64_t count = sources.size();
  for (const RootId id : snapshot.roots.ids()) {
    const Root& root = snapshot.roots[id];
    if (root.object != object) continue;
    ++count;
    if (table.rows.size() < limit)
      table.rows.push_back(
          {paddedHex(root.slot), keepsAlive(root.kind) ? "root" : "weak", rootName(snapshot, id)});
  }
  for (auto next = sources.begin(); next != sources.end() && table.rows.size() < limit;) {
    const ObjectId source = *next;
    snapshot.objects.visitReferences(source, [&](const Reference& reference) {
      if (reference.target != object) return true;
      table.rows.push_back({paddedHex(snapshot.addressOf(source)),
                            heap.paths().isLive(source) ? "live" : "garbage",
                            snapshot.typeOf(source).name + " " + referenceName(snapshot, source, reference)});
      return ++next != sources.end() && *next == source && table.rows.size() < limit;
    });
  }
  return count;
}

void runReferrers(ShellSession& session, const ShellArguments& arguments) {
  const Heap& heap = session.heap();
  const ObjectId object = session.objectAt(arguments.operands.front());
  if (arguments.has("-stat")) {
    Statistics statistics(heap.snapshot());
    ObjectId previous = kNone<ObjectId>;
    for (const ObjectId source : heap.referrers().of(object)) {
      if (std::exchange(previous, source) != source) statistics.add(source);
    }
    statistics.print(session, Statistics::Order::ByCount);
    return;
  }
  Table table{{{"", "Address"}, {"", "State"}, {"", "Referrer"}}};
  const std::uint64_t count = listReferrers(heap, object, arguments.limit(kDefaultReferrerLimit), table);
  if (!table.rows.empty()) session.print(table);
  if (count == 0) session.printLine("Nothing refers to it.");
  if (count > table.rows.size()) {
    session.printLine(fmt::format("{} more. -limit shows them, and -stat counts them by type.",
                                  formatCount(count - table.rows.size())));
  }
}

}  // namespace

ShellCommand referrersCommand() {
  return {"referrers",
          "",
          "ADDRESS",
          1,
          1,
          "List the roots and fields that refer to an object",
          "referrers 7f12a4000028",
          {{"-stat", "", "Count the referring objects by type"},
           {"-limit", "N", "List at most N; 30 by default"}},
          runReferrers};
}

}  // namespace gcdump
