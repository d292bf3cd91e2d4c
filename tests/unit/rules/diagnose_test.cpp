#include <fstream>
#include <iterator>

#include "analyzer/diagnosis/footprint.hpp"
#include "tests/support/scenario.hpp"

namespace gcdump {
namespace {

constexpr std::uint64_t kMegabyte = 1'000'000;

/// Each layer lies around the one before, in megabytes.
Summary footprint(std::uint64_t live, std::uint64_t garbage, std::uint64_t free, std::uint64_t reserve,
                  std::uint64_t native) {
  Summary summary;
  summary.totals = {.liveBytes = live * kMegabyte, .deadBytes = garbage * kMegabyte};
  summary.gauges.regionBytes = (live + garbage + free) * kMegabyte;
  summary.process.committedBytes = summary.gauges.regionBytes + reserve * kMegabyte;
  summary.process.residentBytes = summary.process.committedBytes + native * kMegabyte;
  return summary;
}

Footprint footprintOf(const Summary& before, const Summary& after) {
  return judgeFootprint(Balance::of(std::array{before, after}), after);
}

TEST_CASE("the verdict names the layer of memory that grew") {
  const Summary before = footprint(10, 1, 1, 1, 50);
  CHECK(footprintOf(before, footprint(10, 90, 1, 5, 55)).cause == "garbage");
  CHECK(footprintOf(before, footprint(10, 5, 90, 1, 55)).cause == "fragmentation");
  CHECK(footprintOf(before, footprint(10, 5, 1, 90, 55)).cause == "collector-reserve");
  CHECK(footprintOf(before, footprint(10, 5, 1, 1, 150)).cause == "native-memory");
}

TEST_CASE("there is no verdict on a small change, or when live objects grew") {
  const Summary before = footprint(10, 1, 1, 1, 50);
  CHECK(footprintOf(before, footprint(10, 5, 1, 1, 55)).cause.empty());
  CHECK(footprintOf(before, footprint(70, 50, 1, 1, 50)).cause.empty());
}

TEST_CASE("server GC is to blame only without DATAS and under a limit") {
  const Summary before = footprint(10, 1, 1, 1, 50);
  Summary after = footprint(10, 90, 1, 1, 50);
  after.process.isServerGc = true;
  CHECK(footprintOf(before, after).cause == "garbage");
  after.process.containerLimit = 512 * kMegabyte;
  CHECK(footprintOf(before, after).cause == "server-gc");
  after.process.hasDatas = true;
  CHECK(footprintOf(before, after).cause == "garbage");
}

TEST_CASE("native memory is not blamed where the collector's share is unknown") {
  Summary before = footprint(10, 1, 1, 1, 50);
  Summary after = footprint(10, 1, 1, 1, 150);
  before.process.committedBytes = after.process.committedBytes = 0;
  CHECK(footprintOf(before, after).cause == "unknown");
}

TEST_CASE("no rule runs on an incomplete dump") {
  const Diagnosis diagnosis = diagnoseSizes({10, 200}, [](HeapBuilder& heap, std::size_t size) {
    heap.snapshot().provenance.isIncomplete = size == 200;
    heap.addStatic("Chat.Room", "Posted", eventOf(heap, heap.objects("Chat.Connection", size)));
  });
  CHECK(diagnosis.findings.empty());
  CHECK(diagnosis.ledger.at(0).holder == "Chat.Room.Posted");
  CHECK(diagnosis.warnings.back() == "snapshot is incomplete, so only its largest holders are shown.");
}

TEST_CASE("a dump that lacks little is judged, and says what is in doubt") {
  const Diagnosis diagnosis = diagnoseSizes({10, 200}, [](HeapBuilder& heap, std::size_t size) {
    if (size == 200) heap.snapshot().provenance.noteLoss("One stack is unreadable.", true);
    heap.addStatic("Chat.Room", "Posted", eventOf(heap, heap.objects("Chat.Connection", size)));
  });
  CHECK(headlines(diagnosis) == Lines{"leak static-event Chat.Room.Posted: 200 Chat.Connection"});
  CHECK(diagnosis.warnings == Lines{"snapshot: One stack is unreadable."});
}

TEST_CASE("the rules that lack their facts are named") {
  const Diagnosis diagnosis = diagnoseSizes({0}, [](HeapBuilder& heap, std::size_t) {
    heap.snapshot().provenance.facts &= ~(1U << raw(Fact::Cards));
  });
  CHECK(diagnosis.warnings ==
        Lines{"snapshot lacks the facts for these rules, which could not run: dirty-cards."});
}

TEST_CASE("a figure that an earlier dump lacks has not grown") {
  CHECK(headlines({0, 6000}, [](HeapBuilder& heap, std::size_t size) {
          if (size == 0) heap.snapshot().provenance.facts &= ~(1U << raw(Fact::Handles));
          for (std::size_t index = 0; index < size; ++index)
            heap.addRoot(RootKind::WeakShortHandle, kNone<ObjectId>);
        }).empty());
}

TEST_CASE("holders of one name are one finding") {
  const Lines found = headlines({100, 300}, [](HeapBuilder& heap, std::size_t size) {
    for (const std::string owner : {"Shop.Left", "Shop.Right"}) {
      heap.addStatic(owner, "Timers",
                     heap.list("System.Object", heap.objects("System.Threading.TimerQueueTimer", size)));
    }
  });
  CHECK(found == Lines{"leak timer System.Threading.TimerQueue: 600 System.Threading.TimerQueueTimer"});
}

TEST_CASE("every rule is in the manual") {
  std::ifstream file(GCDUMP_SOURCE_DIR "/docs/rules.md");
  const std::string page(std::istreambuf_iterator<char>(file), {});
  for (const std::string& name : ruleNames()) {
    INFO(name);
    CHECK(page.find("| `" + name + "` |") != std::string::npos);
  }
}

}  // namespace
}  // namespace gcdump
