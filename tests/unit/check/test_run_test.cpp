#include <functional>

#include "analyzer/check/judgement.hpp"
#include "analyzer/check/test_frameworks.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/heap_builder.hpp"
#include "tests/support/scratch.hpp"

namespace gcdump {
namespace {

/// Builds the heap after a number of tests.
using HeapAfter = std::function<void(HeapBuilder&, std::size_t tests)>;

/// Samples as the hook does.
Judgement judgeRunOf(std::size_t tests, const HeapAfter& heapAfter) {
  Recording recording{.kind = HostKind::Tests,
                      .name = "Shop.Tests",
                      .last = Sample{"last", tests},
                      .testClasses = {"Shop.CartTests"}};
  for (std::size_t test = 0; test < tests; ++test)
    recording.tests.push_back("Shop.CartTests.Case" + std::to_string(test));
  std::vector<Heap> heaps;
  const auto dump = [&](std::size_t position) {
    HeapBuilder builder;
    builder.addStatic("Shop.Store", "instance", builder.object("Shop.Store"));
    heapAfter(builder, position);
    heaps.emplace_back(builder.build());
  };
  for (std::size_t position = 4; position < tests; position *= 2) {
    recording.samples.push_back({std::to_string(position), position});
    dump(position);
  }
  dump(tests);
  return judgeTestRun(recording, Series::of(std::move(heaps)), {});
}

HeapAfter listIn(const std::string& owner, const std::function<std::size_t(std::size_t)>& size) {
  return [=](HeapBuilder& heap, std::size_t tests) {
    heap.addStatic(owner, "items", heap.list("Shop.Quote", heap.objects("Shop.Quote", size(tests))));
  };
}

std::vector<std::string> leaksIn(const Judgement& judgement) {
  std::vector<std::string> holders;
  for (const HostFinding& found : judgement.findings) {
    if (found.finding.severity == Severity::Leak) holders.push_back(found.finding.holder);
  }
  return holders;
}

std::size_t oneForEach(std::size_t tests) {
  return tests;
}

TEST_CASE("A collection that grows test by test leaks, however many tests there are") {
  for (const std::size_t tests : {12, 17, 33, 39, 50, 64, 65, 300}) {
    INFO(tests);
    const Judgement judgement = judgeRunOf(tests, listIn("Shop.Cache", oneForEach));
    REQUIRE(leaksIn(judgement) == std::vector<std::string>{"Shop.Cache.items"});
    CHECK(judgement.findings[0].tests == std::vector<std::string>{"Shop.CartTests"});
  }
}

TEST_CASE("A cache that is full halfway through does not, wherever the samples fall") {
  for (std::size_t tests = 1; tests <= 80; ++tests) {
    INFO(tests);
    const auto size = [&](std::size_t done) { return std::min(done, tests / 2); };
    CHECK(leaksIn(judgeRunOf(tests, listIn("Shop.Cache", size))).empty());
  }
}

TEST_CASE("Growth that is slow, or that comes late, is a leak too") {
  const auto slow = [](std::size_t tests) { return tests / 20; };
  const auto burst = [](std::size_t tests) -> std::size_t { return tests > 300 ? 50 : 1; };
  for (const Judgement& judgement :
       {judgeRunOf(400, listIn("Shop.Cache", slow)), judgeRunOf(400, listIn("Shop.Cache", burst))}) {
    REQUIRE(judgement.findings.size() == 1);
    CHECK(judgement.findings[0].finding.severity == Severity::Leak);
  }
}

TEST_CASE("A cache keyed by type is no finding") {
  const auto cacheOf = [](const std::string& key) {
    return [=](HeapBuilder& heap, std::size_t tests) {
      const ObjectId entries = heap.array("Shop.Plan", heap.objects("Shop.Plan", tests));
      const ObjectId plans = heap.object("System.Collections.Generic.Dictionary<" + key + ", Shop.Plan>",
                                         {{"_entries", entries}});
      heap.setFact(plans, FieldFact::Count, static_cast<std::uint32_t>(tests));
      heap.addStatic("Shop.Mapper", "plans", plans);
    };
  };
  CHECK(judgeRunOf(50, cacheOf("System.Type")).findings.empty());
  CHECK(leaksIn(judgeRunOf(50, cacheOf("System.String"))).size() == 1);
}

TEST_CASE("What a framework holds is no finding, but what its fixture holds is") {
  CHECK(isHeldByTestFramework({.holder = "threads in lambda in Xunit.Sdk.XunitWorkerThread..ctor"}));
  CHECK(judgeRunOf(300, listIn("Xunit.Sdk.Results", oneForEach)).findings.empty());
  const Judgement judgement = judgeRunOf(50, [](HeapBuilder& heap, std::size_t tests) {
    const ObjectId quotes = heap.list("Shop.Quote", heap.objects("Shop.Quote", tests));
    heap.addStatic("Xunit.Sdk.Runner", "fixture", heap.object("Shop.Fixture", {{"quotes", quotes}}));
  });
  CHECK(leaksIn(judgement) == std::vector<std::string>{"Shop.Fixture.quotes"});
}

TEST_CASE("A finished test leaks where it is registered") {
  const auto heldBy = [](const std::string& owner, bool inList) {
    return judgeRunOf(3, [=](HeapBuilder& heap, std::size_t) {
      const ObjectId closure =
          heap.object("Shop.CartTests.<>c__DisplayClass1_0", {{"<>4__this", heap.object("Shop.CartTests")}});
      heap.addStatic(owner, "held", inList ? heap.list("System.Object", {closure}) : closure);
    });
  };
  const Judgement registered = heldBy("Shop.Bus", true);
  REQUIRE(leaksIn(registered) == std::vector<std::string>{"Shop.Bus.held"});
  CHECK(registered.findings[0].finding.rule == kFinishedTestRule);
  CHECK(registered.findings[0].tests == std::vector<std::string>{"Shop.CartTests"});
  CHECK(heldBy("Shop.Bus", false).findings.at(0).finding.severity == Severity::Warning);
  CHECK(heldBy("NUnit.Framework.Internal.Test", true).findings.empty());
}

TEST_CASE("Samples that an older xUnit ran ahead of are not taken for a flat heap") {
  Recording recording{.kind = HostKind::Tests, .last = Sample{"last", 50}};
  std::vector<Heap> heaps;
  for (const std::size_t reported : {0, 8, 16, 32, 50}) {
    const std::size_t done = reported == 0 ? 0 : 50;
    HeapBuilder heap;
    listIn("Shop.Cache", oneForEach)(heap, done);
    heap.addStatic("Xunit.Sdk.MessageBus", "queue",
                   heap.list("System.Object", heap.objects("Xunit.Sdk.TestStarting", done - reported)));
    heaps.emplace_back(heap.build());
    if (reported < 50) recording.samples.push_back({"sample", reported});
  }
  const Judgement judgement = judgeTestRun(recording, Series::of(std::move(heaps)), {});
  CHECK(judgement.warnings.at(0).starts_with(" ran ahead"));
  CHECK(judgement.findings.at(0).finding.holder == "Shop.Cache.items");
}

TEST_CASE("An incomplete dump is in doubt, even where it is the only one") {
  const auto incomplete = [](HeapBuilder& heap, std::size_t) {
    heap.snapshot().provenance.isIncomplete = true;
  };
  CHECK_FALSE(judgeRunOf(2, incomplete).doubt.empty());
  CHECK_FALSE(judgeRunOf(50, incomplete).doubt.empty());
}

TEST_CASE("A run without a usable test host is in doubt") {
  const auto doubtOn = [](const std::vector<Recording>& recordings) {
    return judgeRecordings(recordings, {}, {}).at(0).doubt;
  };
  CHECK(doubtOn({}) == "no test host or other .NET program was recorded");
  CHECK(doubtOn({{.kind = HostKind::Runner}, {.kind = HostKind::Program}}) == "no test host was recorded");
  CHECK(doubtOn({{.kind = HostKind::Tests, .name = "A"}}).starts_with("no test was seen to run in A"));
  CHECK(doubtOn({{.kind = HostKind::Tests, .tests = {"A.B"}}}) == "it ended before its last snapshot");
  CHECK(doubtOn({{.kind = HostKind::Tests, .problems = {"disk full"}}}).ends_with("disk full"));
}

TEST_CASE("An older runtime is an error alone, and a warning beside a host that was judged") {
  const ScratchFolder scratch;
  HeapBuilder builder;
  builder.addStatic("Shop.Store", "instance", builder.object("Shop.Store"));
  const Recording older{.kind = HostKind::Tests, .name = "A", .runtime = "8", .problems = {"no recorder"}};
  const Recording current{.kind = HostKind::Tests,
                          .name = "A",
                          .last = Sample{scratch.write("last.dump", builder.build()), 1},
                          .tests = {"A.B"}};
  const OpenOptions options{.usesCache = false};
  CHECK(judgeRecordings({older}, {}, options).at(0).doubt.starts_with("it runs on .NET 8"));
  const std::vector<Judgement> both = judgeRecordings({older, current}, {}, options);
  REQUIRE(both.size() == 1);
  CHECK(both[0].doubt.empty());
  CHECK(both[0].warnings.back().starts_with("A is not checked: it runs on .NET 8"));
}

TEST_CASE("A journal is read up to its last whole line, without the samples that were deleted") {
  const ScratchFolder scratch;
  scratch.write("b.dump", "");
  scratch.write(
      "journal",
      "tests Shop Tests\ntest A.B\ntest A.B\nsample 4 a.dump\nsample 8 b.dump\nlast 1 ../c.dump\nlast 9");
  const Recording recording = readRecordings(scratch.path()).at(0);
  CHECK(recording.name == "Shop Tests");
  CHECK(recording.tests == std::vector<std::string>{"A.B"});
  REQUIRE(recording.samples.size() == 1);
  CHECK(recording.samples[0].position == 8);
  CHECK(recording.last.value_or(Sample{}).path == scratch.path() + "/c.dump");
}

}  // namespace
}  // namespace gcdump
