// The shell commands that are also subcommands of gcdump, and print the same reports.
#include "analyzer/graph/lookup.hpp"
#include "analyzer/graph/type_totals.hpp"
#include "analyzer/inspect/diff_report.hpp"
#include "analyzer/inspect/gcroot_report.hpp"
#include "analyzer/inspect/heap_report.hpp"
#include "analyzer/inspect/verification.hpp"
#include "analyzer/shell/commands.hpp"
#include "analyzer/shell/statistics.hpp"

namespace gcdump {
namespace {

void runGcRoot(ShellSession& session, const ShellArguments& arguments) {
  RootSearch search{.findsAll = arguments.has("-all") || arguments.has("-limit"),
                    .skipsStacks = arguments.has("-nostacks")};
  search.limit = arguments.limit(search.limit);
  const std::optional<std::string> type = arguments.text("-type");
  if (type.has_value() != arguments.operands.empty())
    throw Error("gcroot takes an address or -type, as in: gcroot 7f12a4000028");
  session.print(type ? gcrootTypeReport(session.heap(), *type, search, Format::Text, session.style())
                     : gcrootReport(session.heap(), parseAddress(arguments.operands.front()), search,
                                    Format::Text, session.style()));
}

void runEeHeap(ShellSession& session, const ShellArguments& /*arguments*/) {
  const std::vector<Region>& regions = session.heap().snapshot().gc.regions;
  const std::vector<Totals>& totals = session.heap().totals().byRegion;
  Table table{{{"", "Heap", Unit::Plain},
               {"", "Generation"},
               {"", "Begin"},
               {"", "Allocated"},
               {"", "Size", Unit::Count},
               {"", "Live", Unit::Count},
               {"", "Garbage", Unit::Count}}};
  std::vector<std::tuple<std::uint32_t, Generation, std::size_t>> order;
  for (std::size_t index = 0; index < regions.size(); ++index)
    order.emplace_back(regions[index].heap, regions[index].generation, index);
  std::ranges::sort(order);
  for (const auto& [heap, generation, index] : order) {
    const Region& region = regions[index];
    table.rows.push_back({heap, std::string(generationName(generation)), paddedHex(region.start),
                          paddedHex(region.end), region.end - region.start, totals[index].liveBytes,
                          totals[index].deadBytes});
  }
  if (!table.rows.empty()) session.print(table.text(session.style()) + "\n");
  session.print(heapReport(session.heap(), Format::Text, session.style()));
}

void runVerifyHeap(ShellSession& session, const ShellArguments& /*arguments*/) {
  const Verification verification = verifySnapshot(session.heap().snapshot());
  if (!verification.isSound()) session.foundBrokenHeap = true;
  for (const std::string& warning : verification.warnings) session.printLine("warning: " + warning);
  session.print(verification.report(Format::Text));
}

void runLeaks(ShellSession& session, const ShellArguments& /*arguments*/) {
  std::vector<Heap> heaps;
  heaps.push_back(session.heap().alias());
  const Series series = Series::of(std::move(heaps));
  const Diagnosis diagnosis = diagnose(series);
  for (const std::string& warning : diagnosis.warnings) session.printLine("warning: " + warning);
  session.print(diffReport(series, diagnosis, 0, Format::Text, session.style()));
}

void runSql(ShellSession& session, const ShellArguments& arguments) {
  std::string_view query = arguments.operands.front();
  query.remove_prefix(query.find_first_not_of(" \t\r\n"));
  // No statement starts with a quote, so these are the user's habit from the command line.
  if (query.size() > 1 && (query.front() == '"' || query.front() == '\'') && query.back() == query.front()) {
    query = query.substr(1, query.size() - 2);
  }
  session.sql().query(query, [&](Statement& rows) {
    writeRows(rows, Format::Text, session.style(), [&](std::string_view text) { session.print(text); });
    session.flush();
  });
}

}  // namespace

ShellCommand gcRootCommand() {
  return {"gcroot",
          "",
          "ADDRESS",
          0,
          1,
          "Show why an object is alive",
          "gcroot -all 7f12a4000028",
          {{"-all", "", "Every holder that must let go, not only the best path"},
           {"-nostacks", "", "Ignore threads' stacks"},
           {"-limit", "N", "Like -all, with at most N paths; 10 by default"},
           {"-type", "TYPE", "The holders of a type's instances, in place of ADDRESS"}},
          runGcRoot};
}

ShellCommand eeHeapCommand() {
  return {"eeheap",
          "",
          "",
          0,
          0,
          "Show the regions, generations and memory of the GC heap",
          "eeheap -gc",
          {{"-gc", "", "The GC heap, which is all that a dump has"}},
          runEeHeap};
}

ShellCommand verifyHeapCommand() {
  return {"verifyheap",
          "",
          "",
          0,
          0,
          "Check objects, references and cards",
          "verifyheap",
          {{"-noprogress"}, {"-ignoreGCState"}},
          runVerifyHeap};
}

ShellCommand leaksCommand() {
  return {"leaks", "", "", 0, 0, "Show the findings that this dump allows", "leaks", {}, runLeaks};
}

ShellCommand sqlCommand() {
  return {"sql",
          "",
          "QUERY",
          1,
          ShellCommand::kWholeLine,
          "Query objects, refs, dominators, types, roots and more",
          "sql SELECT address, type, size FROM objects ORDER BY size DESC LIMIT 10",
          {},
          runSql};
}

}  // namespace gcdump
