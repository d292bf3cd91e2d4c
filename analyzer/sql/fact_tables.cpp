#include <fmt/format.h>

#include <array>

#include "analyzer/diagnosis/diagnose.hpp"
#include "analyzer/graph/lookup.hpp"
#include "analyzer/graph/type_totals.hpp"
#include "analyzer/history/identity.hpp"
#include "analyzer/report/findings_report.hpp"
#include "analyzer/report/wording.hpp"
#include "analyzer/sql/heap_tables.hpp"
#include "analyzer/sql/type_holders.hpp"

namespace gcdump {
namespace {

template <class Id>
SqlValue idOrNull(Id id) {
  return isSome(id) ? sqlInteger(id) : SqlValue();
}

/// The model's 0 and "" mean that the source does not say.
template <class Number>
SqlValue numberOrNull(Number number) {
  return number != Number{} ? sqlInteger(number) : SqlValue();
}

SqlValue textOrNull(std::string_view text) {
  return text.empty() ? SqlValue() : text;
}

std::string asLines(const std::vector<std::string>& sentences) {
  return fmt::to_string(fmt::join(sentences, "\n"));
}

void fillDump(std::span<const Heap> dumps, Statement& insert) {
  const Snapshot& snapshot = dumps.back().snapshot();
  const ProcessInfo& process = snapshot.process;
  insert.run({dumps.back().name(), textOrNull(process.program), numberOrNull(process.pid),
              textOrNull(process.runtimeVersion), numberOrNull(process.dumpTimeMs),
              sqlInteger(process.isServerGc), numberOrNull(process.committedBytes),
              numberOrNull(process.residentBytes), sqlInteger(snapshot.provenance.isIncomplete),
              textOrNull(asLines(snapshot.provenance.warnings))});
}

void fillTypes(std::span<const Heap> dumps, Statement& insert) {
  constexpr std::array kKinds = {"class", "boxed", "array", "string", "delegate"};
  const Snapshot& snapshot = dumps.back().snapshot();
  const TypeTotals& totals = dumps.back().totals();
  for (const TypeId id : snapshot.types.ids()) {
    const Type& type = snapshot.types[id];
    const Totals& total = totals.byType[id];
    insert.run({sqlInteger(id), type.name, sqlInteger(total.liveCount), sqlInteger(total.liveBytes),
                sqlInteger(total.deadCount), sqlInteger(total.deadBytes), kKinds[raw(type.kind)],
                isSome(type.module) ? textOrNull(snapshot.modules[type.module].assembly) : SqlValue(),
                idOrNull(type.base), numberOrNull(type.methodTable), sqlInteger(isSome(type.finalizer))});
  }
}

void fillRoots(std::span<const Heap> dumps, Statement& insert) {
  const Snapshot& snapshot = dumps.back().snapshot();
  for (const RootId id : snapshot.roots.ids()) {
    const Root& root = snapshot.roots[id];
    insert.run({isSome(root.object) ? sqlInteger(snapshot.addressOf(root.object)) : SqlValue(),
                rootKindName(root.kind), rootName(snapshot, id), numberOrNull(root.slot),
                isSome(root.thread) ? sqlInteger(snapshot.threads[root.thread].osId) : SqlValue(),
                sqlInteger(keepsAlive(root.kind)), sqlInteger(root.isConservative)});
  }
}

void fillRegions(std::span<const Heap> dumps, Statement& insert) {
  const std::vector<Region>& regions = dumps.back().snapshot().gc.regions;
  const std::vector<Totals>& totals = dumps.back().totals().byRegion;
  for (std::size_t index = 0; index < regions.size(); ++index) {
    const Region& region = regions[index];
    insert.run({sqlInteger(region.start), sqlInteger(region.end - region.start),
                generationName(region.generation), sqlInteger(region.heap),
                sqlInteger(totals[index].liveBytes), sqlInteger(totals[index].deadBytes)});
  }
}

void fillHolders(std::span<const Heap> dumps, Statement& insert) {
  const Snapshot& snapshot = dumps.back().snapshot();
  for (const TypeHolder& row : typeHolders(dumps.back())) {
    insert.run({row.holder, sqlInteger(row.type), snapshot.types[row.type].name, sqlInteger(row.count),
                sqlInteger(row.bytes), sqlInteger(row.example)});
  }
}

SqlValue typeNameOrNull(const Snapshot& snapshot, TypeId type) {
  return isSome(type) ? SqlValue(snapshot.types[type].name) : SqlValue();
}

void fillSites(std::span<const Heap> dumps, Statement& insert) {
  const Snapshot& snapshot = dumps.back().snapshot();
  const History& history = snapshot.history;
  IdVector<SiteId, std::uint64_t> onHeap(history.sites.size());
  for (const SiteId site : history.objectSites.values) ++onHeap[site];
  for (const SiteId id : history.sites.ids()) {
    const AllocationSite& site = history.sites[id];
    std::vector<std::string> stack;
    for (const FrameId frame : site.frames)
      stack.push_back(methodName(snapshot, history.frames[frame].method));
    const Frame innermost = site.frames.empty() ? Frame() : history.frames[site.frames.front()];
    insert.run({sqlInteger(id), typeNameOrNull(snapshot, site.type), sqlInteger(site.isLarge),
                sqlInteger(site.count), sqlInteger(site.bytes), sqlInteger(site.smallestSize),
                sqlInteger(site.largestSize), stack.empty() ? SqlValue() : stack.front(),
                textOrNull(innermost.file), numberOrNull(innermost.line), asLines(stack),
                sqlInteger(onHeap[id])});
  }
}

void fillFinalizerCounts(std::span<const Heap> dumps, Statement& insert) {
  const Snapshot& snapshot = dumps.back().snapshot();
  for (const FinalizationCount& counts : snapshot.history.finalizations) {
    insert.run(
        {typeNameOrNull(snapshot, counts.type), sqlInteger(counts.allocated), sqlInteger(counts.finalized)});
  }
}

void fillBirths(std::span<const Heap> dumps, Statement& insert) {
  const Heap& heap = dumps.back();
  const History& history = heap.snapshot().history;
  const ShapeTree& tree = ShapeTree::of(heap);
  const std::uint64_t now = history.snapshots.empty() ? 0 : history.snapshots.back().timeMs;
  for (std::size_t index = 0; index < history.births.size(); ++index) {
    const ObjectId object = history.objectSites.objects[index];
    const Birth& birth = history.births[index];
    const bool isLive = heap.paths().isLive(object);
    const std::string holder = isLive ? holderName(heap, tree.shapes[tree.shapeOf[object]].holder) : "";
    insert.run({sqlInteger(heap.snapshot().addressOf(object)), heap.snapshot().typeOf(object).name,
                sqlInteger(history.objectSites.values[index]), sqlInteger(birth.timeMs),
                sqlInteger(now - std::min(now, birth.timeMs)), sqlInteger(birth.weight), sqlInteger(isLive),
                textOrNull(holder)});
  }
}

void fillSurvival(std::span<const Heap> dumps, Statement& insert) {
  const Heap& heap = dumps.back();
  const std::vector<Moment>& snapshots = heap.snapshot().history.snapshots;
  for (const AgeGroup& group : Summary::of(heap).census.ageGroups) {
    const bool isTimed = group.age < snapshots.size();
    insert.run(
        {holderName(heap, group.holder), sqlInteger(group.age),
         isTimed ? sqlInteger(snapshots.back().timeMs - snapshots.rbegin()[group.age].timeMs) : SqlValue(),
         sqlInteger(group.objects)});
  }
}

Diagnosis diagnosisOf(std::span<const Heap> dumps) {
  std::vector<Heap> series;
  for (const Heap& dump : dumps) series.push_back(dump.alias());
  return diagnose(Series::of(std::move(series)));
}

void fillLedger(std::span<const Heap> dumps, Statement& insert) {
  for (const LedgerRow& row : diagnosisOf(dumps).ledger) {
    insert.run({row.holder, stateName(row.grounds.verdict.state()), reasonOf(row.grounds),
                row.bytes.size() > 1 ? sqlInteger(row.bytes.front()) : SqlValue(),
                sqlInteger(row.bytes.back())});
  }
}

void fillBalance(std::span<const Heap> dumps, Statement& insert) {
  std::vector<Summary> summaries;
  for (const Heap& dump : dumps) summaries.push_back(Summary::of(dump));
  for (const BalanceRow& row : Balance::of(summaries).rows)
    insert.run({row.name, dumps.size() > 1 ? sqlInteger(row.bytes.front()) : SqlValue(),
                sqlInteger(row.bytes.back())});
}

void fillNativeOwners(std::span<const Heap> dumps, Statement& insert) {
  const Heap& heap = dumps.back();
  const ShapeTree& tree = ShapeTree::of(heap);
  heap.snapshot().native.owners.forEach([&](ObjectId object, std::uint64_t bytes) {
    const bool isLive = heap.paths().isLive(object);
    const std::string holder = isLive ? holderName(heap, tree.shapes[tree.shapeOf[object]].holder) : "";
    insert.run({sqlInteger(heap.snapshot().addressOf(object)), heap.snapshot().typeOf(object).name,
                sqlInteger(bytes), sqlInteger(isLive), textOrNull(holder)});
  });
}

void fillFindings(std::span<const Heap> dumps, Statement& insert) {
  for (const Finding& finding : diagnosisOf(dumps).findings) {
    insert.run({finding.rule, severityName(finding.severity), finding.holder, finding.type,
                sqlInteger(finding.count), sqlInteger(finding.bytes), finding.bytesGrowth,
                numberOrNull(finding.example), pathText(finding.path, 0), asLines(evidenceOf(finding)),
                adviceOf(finding), finding.fingerprint(), sqlInteger(finding.nativeBytes)});
  }
}

constexpr SqlColumn textColumn(std::string_view name) {
  return {name, kTextType};
}

constexpr SqlColumn addressColumn(std::string_view name) {
  return {name, kAddressType};
}

std::vector<FactTable> tablesOfHeap() {
  return {
      {"dump",
       {textColumn("file"),
        textColumn("program"),
        {"pid"},
        textColumn("runtime"),
        {"time_ms"},
        {"is_server_gc"},
        {"committed_bytes"},
        {"resident_bytes"},
        {"is_incomplete"},
        textColumn("warnings")},
       {},
       fillDump},
      {"types",
       {{"type_id", "INTEGER PRIMARY KEY"},
        textColumn("name"),
        {"count"},
        {"bytes"},
        {"dead_count"},
        {"dead_bytes"},
        textColumn("kind"),
        textColumn("assembly"),
        {"base_id"},
        addressColumn("method_table"),
        {"has_finalizer"}},
       {"name"},
       fillTypes},
      {"roots",
       {addressColumn("address"),
        textColumn("kind"),
        textColumn("name"),
        addressColumn("slot"),
        {"thread"},
        {"keeps_alive"},
        {"is_conservative"}},
       {"address"},
       fillRoots},
      {"regions",
       {addressColumn("address"),
        {"size"},
        {"generation", kCaselessTextType},
        {"heap"},
        {"live_bytes"},
        {"dead_bytes"}},
       {},
       fillRegions},
      {"holders",
       {textColumn("holder"),
        {"type_id"},
        textColumn("type"),
        {"count"},
        {"bytes"},
        addressColumn("example")},
       {"type"},
       fillHolders},
  };
}

std::vector<FactTable> tablesOfHistory() {
  return {
      {"sites",
       {{"site_id"},
        textColumn("type"),
        {"is_large"},
        {"count"},
        {"bytes"},
        {"smallest_size"},
        {"largest_size"},
        textColumn("method"),
        textColumn("file"),
        {"line"},
        textColumn("stack"),
        {"objects"}},
       {},
       fillSites},
      {"finalizer_counts", {textColumn("type"), {"allocated"}, {"finalized"}}, {}, fillFinalizerCounts},
      {"births",
       {addressColumn("address"),
        textColumn("type"),
        {"site_id"},
        {"born_ms"},
        {"age_ms"},
        {"weight"},
        {"is_live"},
        textColumn("holder")},
       {"address"},
       fillBirths},
      {"survival", {textColumn("holder"), {"snapshots"}, {"min_age_ms"}, {"count"}}, {}, fillSurvival},
      {"ledger",
       {textColumn("holder"), textColumn("state"), textColumn("reason"), {"bytes_before"}, {"bytes_after"}},
       {},
       fillLedger},
      {"balance", {textColumn("name"), {"bytes_before"}, {"bytes_after"}}, {}, fillBalance},
      {"native_owners",
       {addressColumn("address"), textColumn("type"), {"bytes"}, {"is_live"}, textColumn("holder")},
       {"address"},
       fillNativeOwners},
      {"findings",
       {textColumn("rule"),
        textColumn("severity"),
        textColumn("holder"),
        textColumn("type"),
        {"count"},
        {"bytes"},
        {"bytes_growth"},
        addressColumn("example"),
        textColumn("path"),
        textColumn("evidence"),
        textColumn("advice"),
        textColumn("fingerprint"),
        {"native_bytes"}},
       {},
       fillFindings},
  };
}

}  // namespace

const std::vector<FactTable>& factTables() {
  static const std::vector<FactTable> kTables = [] {
    std::vector<FactTable> tables = tablesOfHeap();
    std::ranges::move(tablesOfHistory(), std::back_inserter(tables));
    return tables;
  }();
  return kTables;
}

void createTable(const Database& database, std::string_view schema, const FactTable& table) {
  database.execute(fmt::format("CREATE TABLE {}.{} {}", schema, table.name, columnList(table.columns)));
}

void fillTable(const Database& database, std::string_view schema, const FactTable& table,
               std::span<const Heap> dumps) {
  std::string places = "?";
  for (std::size_t column = 1; column < table.columns.size(); ++column) places += ", ?";
  database.execute("SAVEPOINT filling");
  try {
    Statement insert =
        database.prepare(fmt::format("INSERT INTO {}.{} VALUES ({})", schema, table.name, places));
    table.fill(dumps, insert);
    for (const std::string_view column : table.indexedColumns) {
      database.execute(fmt::format("CREATE INDEX {0}.{1}_by_{2} ON {1} ({2})", schema, table.name, column));
    }
    database.execute(fmt::format("ANALYZE {}.{}; RELEASE filling", schema, table.name));
  } catch (...) {
    database.execute("ROLLBACK TO filling; RELEASE filling");
    throw;
  }
}

}  // namespace gcdump
