// What must hold for any heaps at all.
#include <nlohmann/json.hpp>
#include <random>

#include "analyzer/inspect/ledger_report.hpp"
#include "analyzer/report/findings_report.hpp"
#include "tests/support/catch.hpp"
#include "tests/unit/verdict/orders.hpp"

namespace gcdump {
namespace {

/// A tangle of the program's objects, a library's and lists, with roots of several kinds. A heap of a larger
/// size has the smaller one's objects first.
Scenario tangle(std::uint32_t seed, std::uint32_t orderOfRoots) {
  return [=](HeapBuilder& heap, std::size_t size) {
    std::mt19937 random(seed);
    std::vector<ObjectId> objects = {heap.object("App.Start")};
    const auto any = [&] { return objects[random() % objects.size()]; };
    for (std::size_t index = 0; index < size; ++index) {
      const std::string kind = std::to_string(random() % 4);
      switch (random() % 8) {
        case 0:
          objects.push_back(heap.list("App.Type" + kind, {any(), any(), any()}));
          break;
        case 1:
          heap.addStatic(kind == "0" ? "System.Tables" : "App.Main", "Field" + std::to_string(index), any());
          break;
        case 2:
          heap.addRoot(kind == "0" ? RootKind::Stack : RootKind::StrongHandle, any());
          break;
        default:
          objects.push_back(heap.object((random() % 2 == 0 ? "App.Type" : "System.Type") + kind,
                                        {{"Left", any()}, {"Right", any()}}));
      }
    }
    heap.addStatic("App.Main", "All",
                   heap.list("App.Type0", {objects.begin() + std::ssize(objects) / 2, objects.end()}));
    std::shuffle(heap.snapshot().roots.begin(), heap.snapshot().roots.end(), std::mt19937(orderOfRoots));
  };
}

TEST_CASE("the ledger adds up to the live heap in every dump") {
  for (std::uint32_t seed = 0; seed < 40; ++seed) {
    INFO(seed);
    // Holders come and go, and a source without fields is among the dumps.
    const Series series = seriesOf({300, 50, 200, 400}, [&](HeapBuilder& heap, std::size_t size) {
      tangle(seed + size % 100, 0)(heap, size);
      if (size == 200) heap.snapshot().provenance.facts = 0;
    });
    const Diagnosis diagnosis = diagnose(series);
    for (std::size_t dump = 0; dump < series.summaries.size(); ++dump) {
      std::uint64_t sum = 0;
      for (const LedgerRow& row : diagnosis.ledger) sum += row.bytes[dump];
      REQUIRE(sum == series.summaries[dump].totals.liveBytes);
    }
  }
}

TEST_CASE("another order of the roots changes nothing") {
  std::size_t findings = 0;
  for (std::uint32_t seed = 0; seed < 30; ++seed) {
    INFO(seed);
    const Diagnosis one = diagnoseSizes({100, 400}, tangle(seed, 1));
    const Diagnosis other = diagnoseSizes({100, 400}, tangle(seed, 2));
    REQUIRE(ledgerJson(one) == ledgerJson(other));
    REQUIRE(findingsJson(one.findings) == findingsJson(other.findings));
    findings += one.findings.size();
  }
  CHECK(findings >= 30);
}

TEST_CASE("growth that is undecided is never called no leak") {
  const Series series = seriesOf({100, 190}, [](HeapBuilder& heap, std::size_t size) {
    std::vector<ObjectId> buffers(size);
    for (ObjectId& buffer : buffers) buffer = heap.object("System.Byte[]", 10'000);
    heap.addStatic("System.Net.Tables", "s_all", heap.list("System.Byte[]", buffers));
  });
  const Diagnosis diagnosis = diagnose(series);
  CHECK(conclusionOf(series, diagnosis)
            .starts_with("No leak is proven, but 902.9 kB of the growth is undecided."));
}

TEST_CASE("one dump gives its largest holders, and the culprit once memory has run out") {
  const bool hasRunOut = GENERATE(false, true);
  const Series series = seriesOf({500}, [&](HeapBuilder& heap, std::size_t size) {
    listOfOrders(heap, size);
    heap.addStatic("Shop.Store", "Open", heap.list("Shop.Order", orders(heap, 20)));
    if (hasRunOut) heap.snapshot().process.memoryEnd = MemoryEnd::HeapLimit;
    heap.snapshot().process.memoryEndLimit = 120'000;
  });
  const Diagnosis diagnosis = diagnose(series);
  CHECK_THAT(ledgerText(diagnosis, {}), ContainsSubstring("104.0 kB  96%  Shop.Store.Orders"));
  CHECK(headlines(diagnosis) ==
        (hasRunOut ? Lines{"leak unbounded-collection Shop.Store.Orders: 500 Shop.Order"} : Lines{}));
  CHECK(conclusionOf(series, diagnosis)
            .starts_with(hasRunOut ? "Memory ran out, against the heap's hard limit of 120.0 kB."
                                   : "This dump does not show"));
}

}  // namespace
}  // namespace gcdump
