#include <filesystem>
#include <functional>
#include <set>

#include "analyzer/check/judgement.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/heap_builder.hpp"
#include "tests/support/scratch.hpp"

namespace gcdump {
namespace {

/// The heap after a number of tests, in which objects can be dated to the test that made them.
class RunHeap : public HeapBuilder {
 public:
  RunHeap(std::size_t testsDone, const Recording& recording) : done(testsDone), recording_(recording) {}

  /// Objects made from now on date from that test, and lie far from those of other tests.
  void during(std::size_t test) {
    bornBefore(recording_.marks[test].sequence + 1);
    object("System.Byte[]", 4000);
  }
  /// What `make` gives for each finished test in the range.
  std::vector<ObjectId> leftBy(IdRange<std::size_t> tests, const std::function<ObjectId(std::size_t)>& make) {
    std::vector<ObjectId> left;
    for (std::size_t test = tests.first; test < std::min(tests.last, done); ++test) {
      during(test);
      left.push_back(make(test));
    }
    bornBefore(1);
    return left;
  }
  std::vector<ObjectId> quotesOf(IdRange<std::size_t> tests) {
    return leftBy(tests, [&](std::size_t) { return object("Shop.Quote"); });
  }
  ObjectId dictionary(const std::string& key, const std::vector<ObjectId>& keys,
                      const std::vector<ObjectId>& values) {
    const std::string name = "System.Collections.Generic.Dictionary<" + key + ", Shop.Value>";
    std::vector<ObjectId> nodes;
    for (std::size_t index = 0; index < values.size(); ++index)
      nodes.push_back(object(name + ".Node", {{"_key", keys[index]}, {"_value", values[index]}}));
    const ObjectId made = object(name, {{"_buckets", array(name + ".Node", nodes)}});
    setFact(made, FieldFact::Count, static_cast<std::uint32_t>(values.size()));
    return made;
  }
  ObjectId callback(const std::string& owner, const std::string& name, ObjectId target) {
    const ObjectId made = object("System.Action", {{"_target", target}});
    setDelegateMethod(made, method(owner, name));
    return made;
  }

  const std::size_t done;

 private:
  const Recording& recording_;
};

using HeapAfter = std::function<void(RunHeap&)>;

/// Marks and samples as the hook does. `threadOf` says on which thread a test starts.
Judgement judgeRunOf(std::size_t tests, const HeapAfter& heapAfter,
                     const std::function<std::uint32_t(std::size_t)>& threadOf = nullptr) {
  Recording recording{.kind = HostKind::Tests,
                      .name = "Shop.Tests",
                      .last = Sample{"last", tests},
                      .testClasses = {"Shop.CartTests"}};
  std::vector<Heap> heaps;
  std::uint32_t sequence = 0;
  const auto dump = [&](std::size_t position) {
    RunHeap builder(position, recording);
    builder.recordAs(++sequence);
    builder.addStatic("Shop.Store", "instance", builder.object("Shop.Store"));
    heapAfter(builder);
    heaps.emplace_back(builder.build());
  };
  for (std::size_t test = 0, nextSample = 8; test < tests; ++test) {
    if (test == nextSample) {
      recording.samples.push_back({std::to_string(test), test});
      dump(test);
      nextSample *= nextSample == 8 ? 4 : 8;
    }
    recording.marks.push_back({++sequence, test, threadOf ? threadOf(test) : 1});
    recording.tests.push_back("Shop.CartTests.Case" + std::to_string(test));
  }
  dump(tests);
  return judgeTestRun(recording, Series::of(std::move(heaps)), {});
}

HeapAfter listIn(const std::string& owner, IdRange<std::size_t> tests) {
  return
      [=](RunHeap& heap) { heap.addStatic(owner, "items", heap.list("Shop.Quote", heap.quotesOf(tests))); };
}

using Names = std::vector<std::string>;

Names leaksIn(const Judgement& judgement) {
  Names holders;
  for (const HostFinding& found : judgement.findings) {
    if (found.finding.severity == Severity::Leak) holders.push_back(found.finding.holder);
  }
  return holders;
}

TEST_CASE("A list of rules by type may have a few others, but not one from each test") {
  const auto leaksWith = [](std::size_t others) {
    return leaksIn(judgeRunOf(60, [=](RunHeap& heap) {
      std::vector<ObjectId> rules = heap.quotesOf({0, 30});
      const std::vector<ObjectId> types = heap.objects("System.RuntimeType", rules.size());
      const ObjectId byType = heap.dictionary("System.Type", types, rules);
      std::ranges::copy(heap.quotesOf({30, 30 + others}), std::back_inserter(rules));
      heap.addStatic("Shop.Rules", "items", heap.list("Shop.Quote", rules));
      heap.addStatic("Shop.Rules", "byType", byType);
    }));
  };
  CHECK(leaksWith(5).empty());
  CHECK(leaksWith(20) == Names{"Shop.Rules.items"});
}

TEST_CASE("A collection that grows test by test leaks, however many tests there are") {
  for (const std::size_t tests : {6, 8, 9, 17, 33, 50, 128, 129, 300}) {
    INFO(tests);
    const Judgement judgement = judgeRunOf(tests, listIn("Shop.Cache", {0, tests}));
    REQUIRE(leaksIn(judgement) == Names{"Shop.Cache.items"});
    CHECK(judgement.findings[0].tests.size() == tests);
  }
}

TEST_CASE("A few tests that add to a list are named, wherever in the run they come") {
  for (std::size_t first = 0; first + 6 <= 150; first += 9) {
    INFO(first);
    const Judgement judgement = judgeRunOf(150, listIn("Shop.Audit", {first, first + 6}));
    REQUIRE(leaksIn(judgement) == Names{"Shop.Audit.items"});
    std::set<std::string> expected;
    for (std::size_t test = first; test < first + 6; ++test)
      expected.insert("Shop.CartTests.Case" + std::to_string(test));
    CHECK(judgement.findings[0].tests == Names(expected.begin(), expected.end()));
  }
}

TEST_CASE("A leak needs no second look if most of it is over a second old") {
  const auto isLasting = [](IdRange<std::size_t> tests, std::uint64_t msPerTest) {
    const Judgement judgement = judgeRunOf(100, [=](RunHeap& heap) {
      listIn("Shop.Audit", tests)(heap);
      std::uint64_t now = 0;
      for (Moment& moment : heap.snapshot().history.snapshots) moment.timeMs = now += msPerTest;
    });
    return judgement.findings.at(0).isLasting;
  };
  CHECK(isLasting({0, 100}, 100));
  CHECK(isLasting({0, 10}, 20));
  CHECK_FALSE(isLasting({0, 100}, 5));
  CHECK_FALSE(isLasting({88, 100}, 100));
}

TEST_CASE("A table that one test fills is no finding, even while others start beside it") {
  const auto table = [](std::size_t tests) {
    return [=](RunHeap& heap) {
      std::vector<ObjectId> rows;
      for (std::size_t row = 0; row < 40 && heap.done > 20; ++row) {
        heap.bornBefore(13 + row * tests / 40);
        rows.push_back(heap.object("Shop.Rate"));
      }
      heap.addStatic("Shop.Rates", "all", heap.list("Shop.Rate", rows));
    };
  };
  const auto besideTest10 = [](std::size_t test) { return test == 10 || test > 20 ? 1 : 2; };
  CHECK(judgeRunOf(50, table(1)).findings.empty());
  CHECK(judgeRunOf(50, table(8), besideTest10).findings.empty());
  CHECK(leaksIn(judgeRunOf(50, table(8))) == Names{"Shop.Rates.all"});
}

TEST_CASE(
    "An array of fixed size that fills test by test is no finding, and one that is replaced to grow is") {
  const auto arrayMadeDuring = [](const std::function<std::size_t(std::size_t)>& test) {
    return judgeRunOf(50, [=](RunHeap& heap) {
      const std::vector<ObjectId> quotes = heap.quotesOf({0, 50});
      heap.during(test(heap.done));
      heap.addStatic("Shop.Quotes", "slots", heap.array("Shop.Quote", quotes));
    });
  };
  CHECK(arrayMadeDuring([](std::size_t) { return 0; }).findings.empty());
  CHECK(leaksIn(arrayMadeDuring([](std::size_t done) { return done / 2; })) == Names{"Shop.Quotes.slots"});
}

TEST_CASE("A history that drops its oldest entries is no finding") {
  for (std::size_t tests = 16; tests <= 80; ++tests) {
    INFO(tests);
    CHECK(judgeRunOf(tests, [](RunHeap& heap) {
            listIn("Shop.Recent", {heap.done - std::min<std::size_t>(heap.done, 12), heap.done})(heap);
          }).findings.empty());
  }
}

TEST_CASE("New keys are a leak only if the same code would make new ones again") {
  const auto cacheOf = [](const std::string& key, const std::string& keyClass, std::size_t entries,
                          std::uint32_t length = 0) {
    return judgeRunOf(100, [=](RunHeap& heap) {
      const auto keys = heap.leftBy({0, entries}, [&](std::size_t) { return heap.object(keyClass, length); });
      heap.addStatic("Shop.Mapper", "plans", heap.dictionary(key, keys, heap.quotesOf({0, entries})));
    });
  };
  CHECK(cacheOf("System.Type", "System.RuntimeType", 100).findings.empty());
  CHECK(cacheOf("System.Object", "System.Reflection.RuntimeMethodInfo", 100).findings.empty());
  CHECK(cacheOf("System.String", "System.String", 20, 8).findings.empty());
  CHECK(leaksIn(cacheOf("System.String", "System.String", 100, 8)).size() == 1);
  CHECK(leaksIn(cacheOf("System.String", "System.String", 20, 36)).size() == 1);
  CHECK(leaksIn(cacheOf("Shop.Session", "Shop.Session", 20)).size() == 1);
}

TEST_CASE("A registry keyed by type leaks if its values grow, and not if it only gains types") {
  const auto registryOf = [](std::size_t types) {
    return judgeRunOf(60, [=](RunHeap& heap) {
      std::vector<ObjectId> lists;
      for (std::size_t first = 0; first < heap.done; first += 60 / types)
        lists.push_back(heap.list("Shop.Quote", heap.quotesOf({first, first + 60 / types})));
      heap.addStatic("Shop.Bus", "handlers",
                     heap.dictionary("System.Type", heap.objects("System.RuntimeType", lists.size()), lists));
    });
  };
  CHECK(leaksIn(registryOf(1)) == Names{"Shop.Bus.handlers"});
  CHECK(leaksIn(registryOf(10)) == Names{"Shop.Bus.handlers"});
  CHECK(registryOf(60).findings.empty());
}

TEST_CASE("A list whose items are all looked up by type is no finding") {
  CHECK(judgeRunOf(50, [](RunHeap& heap) {
          const std::vector<ObjectId> rules = heap.quotesOf({0, 50});
          heap.addStatic("Shop.Mapper", "all", heap.list("Shop.Quote", rules));
          heap.addStatic(
              "Shop.Mapper", "byType",
              heap.dictionary("System.Type", heap.objects("System.RuntimeType", rules.size()), rules));
        }).findings.empty());
}

TEST_CASE("Each kind of subscriber is a finding of its own, so a known one hides no other") {
  const Judgement judgement = judgeRunOf(100, [](RunHeap& heap) {
    const auto subscribe = [&](const char* type, IdRange<std::size_t> tests) {
      return heap.leftBy(tests,
                         [&](std::size_t) { return heap.callback(type, "OnChanged", heap.object(type)); });
    };
    std::vector<ObjectId> handlers = subscribe("Shop.Cart", {0, 100});
    std::ranges::copy(subscribe("Shop.Wishlist", {40, 47}), std::back_inserter(handlers));
    heap.addStatic(
        "Shop.Prices", "Changed",
        heap.object("System.Action", {{"_invocationList", heap.array("System.Object", handlers)}}));
  });
  REQUIRE(leaksIn(judgement) == Names{"Shop.Prices.Changed", "Shop.Prices.Changed"});
  CHECK(judgement.findings[0].finding.type == "Shop.Cart");
  CHECK(judgement.findings[1].finding.type == "Shop.Wishlist");
  CHECK(judgement.findings[1].finding.count == 7);
}

/// Timers of a library, as the runtime links them. Each calls a method of its state's class.
void startTimers(RunHeap& heap, const std::vector<std::pair<std::string, IdRange<std::size_t>>>& kinds) {
  ObjectId next = kNone<ObjectId>;
  for (const auto& [kind, tests] : kinds) {
    const std::string& state = kind;
    const ObjectId callback = heap.callback(state, "OnTimer", heap.object("System.Object"));
    heap.leftBy(tests, [&](std::size_t) {
      const ObjectId owner = heap.object(state);
      if (state.ends_with("Heartbeat"))
        heap.set(owner, "_stop", heap.object("System.Threading.CancellationTokenSource"));
      const ObjectId timer =
          heap.object("System.Threading.TimerQueueTimer", {{"_timerCallback", callback}, {"_state", owner}});
      heap.set(timer, "_next", std::exchange(next, timer));
      return timer;
    });
  }
  heap.addStatic("System.Threading.TimerQueue", "Instances",
                 heap.array("System.Threading.TimerQueue",
                            {heap.object("System.Threading.TimerQueue", {{"_shortTimers", next}})}));
}

TEST_CASE("A library's heartbeats are the same leak, however many timeouts run beside them") {
  const std::string heartbeat = "System.Threading.Limiting.Heartbeat";
  std::set<std::string> fingerprints;
  for (const std::size_t timeouts : {0, 1, 4, 16, 40}) {
    INFO(timeouts);
    const Judgement judgement = judgeRunOf(40, [&](RunHeap& heap) {
      startTimers(heap, {{heartbeat, {0, 16}}, {"System.Threading.CancellationTokenSource", {0, timeouts}}});
    });
    REQUIRE(leaksIn(judgement) == Names{"System.Threading.TimerQueue"});
    CHECK(judgement.findings[0].finding.type == heartbeat);
    CHECK(judgement.findings[0].finding.count == 16);
    fingerprints.insert(judgement.findings[0].finding.fingerprint());
  }
  CHECK(fingerprints.size() == 1);
}

TEST_CASE("Timeouts that outlast the tests do not fail the run") {
  const Judgement judgement = judgeRunOf(40, [](RunHeap& heap) {
    startTimers(heap, {{"System.Threading.CancellationTokenSource", {0, 40}}});
  });
  REQUIRE(judgement.findings.size() == 1);
  CHECK(judgement.findings[0].finding.severity == Severity::Warning);
}

TEST_CASE("A finding is never headed \"other roots\"") {
  for (const bool isOfThread : {false, true}) {
    const auto holderOf = [&](const std::function<ObjectId(RunHeap&)>& rooted) {
      const Judgement judgement = judgeRunOf(50, [&](RunHeap& heap) {
        const RootId root = heap.addRoot(RootKind::Other, rooted(heap));
        if (isOfThread) heap.snapshot().roots[root].thread = heap.snapshot().threads.add({});
      });
      REQUIRE(judgement.findings.size() == 1);
      return judgement.findings[0].finding.holder;
    };
    const auto list = [](RunHeap& heap) { return heap.list("Shop.Quote", heap.quotesOf({0, 50})); };
    CHECK(holderOf(list).starts_with(isOfThread ? "thread statics in " : "the runtime's "));
    CHECK(holderOf([&](RunHeap& heap) {
            return heap.object("Shop.Log", {{"quotes", list(heap)}});
          }) == "Shop.Log.quotes");
  }
}

TEST_CASE("What test support holds is no finding, but what its fixture holds is") {
  for (const char* owner :
       {"Xunit.Sdk.Results", "TUnit.Core.TestContext", "Moq.Mock", "Castle.DynamicProxy.ModuleScope"}) {
    const auto heldBy = [&](CodeKind kind) {
      return judgeRunOf(50, [&](RunHeap& heap) {
        listIn(owner, {0, 50})(heap);
        const TypeId type = heap.type(owner);
        heap.snapshot().types[type].module = heap.snapshot().modules.add({.assembly = "Other", .kind = kind});
      });
    };
    CHECK(heldBy(CodeKind::Library).findings.empty());
    CHECK(leaksIn(heldBy(CodeKind::Program)).size() == 1);
  }
  const Judgement judgement = judgeRunOf(50, [](RunHeap& heap) {
    const ObjectId quotes = heap.list("Shop.Quote", heap.quotesOf({0, 50}));
    heap.addStatic("Xunit.Sdk.Runner", "fixture", heap.object("Shop.Fixture", {{"quotes", quotes}}));
  });
  CHECK(leaksIn(judgement) == Names{"Shop.Fixture.quotes"});
}

TEST_CASE("What only a ThreadLocal's own values keep alive belongs to whoever made them") {
  const auto filledWith = [](const char* content, CodeKind kind,
                             const char* root = "System.Threading.ThreadLocal<System.Object>") {
    return judgeRunOf(200, [&](RunHeap& heap) {
      const ObjectId owner = heap.object(content);
      const std::string node = "System.Threading.CancellationTokenSource.CallbackNode";
      const auto nodes = heap.leftBy({0, 200}, [&](std::size_t) {
        return heap.object(node,
                           {{"CallbackState", owner}, {"Callback", heap.object("System.Byte[]", 10'000)}});
      });
      heap.addStatic(root, "all", heap.list(node, nodes));
      const TypeId type = heap.type(content);
      heap.snapshot().types[type].module = heap.snapshot().modules.add({.assembly = "Other", .kind = kind});
    });
  };
  CHECK(filledWith("TUnit.Engine.Tracker", CodeKind::Library).findings.empty());
  // What a timer or the like holds may lead to the runner through a context that it has captured.
  CHECK(leaksIn(filledWith("TUnit.Engine.Tracker", CodeKind::Library, "System.Threading.Works")).size() == 1);
  CHECK(leaksIn(filledWith("Shop.Tracker", CodeKind::Program)).size() == 1);
}

TEST_CASE("Literals, which are made as their methods are compiled, are no finding") {
  CHECK(
      judgeRunOf(50, [](RunHeap& heap) {
        heap.startRegion(Generation::Frozen);
        const auto names = heap.leftBy({0, 8}, [&](std::size_t) { return heap.object("System.String", 4); });
        heap.startRegion(Generation::Gen2);
        heap.addStatic("Shop.Levels", "names", heap.list("System.String", names));
      }).findings.empty());
}

TEST_CASE("What the runtime gathers with no sign of the program is no finding") {
  CHECK(judgeRunOf(200, [](RunHeap& heap) {
          const auto queues =
              heap.leftBy({0, 200}, [&](std::size_t) { return heap.object("System.Threading.Worker"); });
          heap.addStatic("System.Threading.Workers", "all", heap.list("System.Threading.Worker", queues));
        }).findings.empty());
}

TEST_CASE("A finished test leaks where it is registered") {
  const auto heldBy = [](const std::string& owner, bool inList) {
    return judgeRunOf(3, [=](RunHeap& heap) {
      const ObjectId closure =
          heap.object("Shop.CartTests.<>c__DisplayClass1_0", {{"<>4__this", heap.object("Shop.CartTests")}});
      const TypeId type = heap.type(owner);
      if (!owner.starts_with("Shop."))
        heap.snapshot().types[type].module = heap.snapshot().modules.add({.assembly = "nunit.framework"});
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

TEST_CASE("A finished test leaks in a timer, but not in a delay or a timeout that has yet to end") {
  const auto severityBehind = [](const std::string& state) {
    const Judgement judgement = judgeRunOf(3, [=](RunHeap& heap) {
      const ObjectId timer =
          heap.object("System.Threading.TimerQueueTimer",
                      {{"_state", heap.object(state, {{"next", heap.object("Shop.CartTests")}})}});
      heap.addStatic("System.Threading.TimerQueue", "Instances",
                     heap.object("System.Threading.TimerQueue", {{"_shortTimers", timer}}));
    });
    REQUIRE(judgement.findings.size() == 1);
    return judgement.findings[0].finding.severity;
  };
  CHECK(severityBehind("Shop.Poller") == Severity::Leak);
  CHECK(severityBehind("System.Threading.CancellationTokenSource") == Severity::Warning);
  CHECK(severityBehind("System.Threading.Tasks.Task.DelayPromise") == Severity::Warning);
}

TEST_CASE("An incomplete dump is in doubt, even where it is the only one") {
  const auto incomplete = [](RunHeap& heap) { heap.snapshot().provenance.isIncomplete = true; };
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

TEST_CASE("A host in which no test was seen is given its cause") {
  const auto doubtWith = [](const std::string& runtime, std::map<std::string, std::string> packages) {
    const Recording silent{
        .kind = HostKind::Tests, .name = "A", .runtime = runtime, .packages = std::move(packages)};
    return judgeRecordings({silent}, {}, {}).at(0).doubt;
  };
  constexpr const char* kSdk = "Microsoft.NET.Test.Sdk";
  CHECK(doubtWith("10", {{kSdk, "18.0.0"}}).ends_with("none of xUnit, NUnit, MSTest and TUnit"));
  CHECK(
      doubtWith("10", {{kSdk, "17.3.2"}, {"xunit.extensibility.core", "2.4.1"}}).ends_with("from 17.12 on"));
  CHECK(doubtWith("10", {{kSdk, "17.3.2"}, {"NUnit", "4.0.0"}}).ends_with("none matched the filter"));
  CHECK(doubtWith("7", {{"NUnit", "4.0.0"}}).ends_with("needs .NET 8 to 11"));
}

TEST_CASE("A host on .NET 11 that could not be recorded is an error, with the true cause") {
  const Recording failed{.kind = HostKind::Tests, .name = "A", .runtime = "11", .problems = {"disk full"}};
  const Judgement judgement = judgeRecordings({failed}, {}, {}).at(0);
  CHECK(judgement.doubt == "it could not be recorded: disk full");
  CHECK_FALSE(judgement.canBeSkipped);
}

TEST_CASE("An older runtime is an error alone, and a warning beside a host that was judged") {
  const ScratchFolder scratch;
  HeapBuilder builder;
  builder.addStatic("Shop.Store", "instance", builder.object("Shop.Store"));
  const Recording older{.kind = HostKind::Tests, .name = "A", .runtime = "7", .problems = {"no recorder"}};
  const Recording current{.kind = HostKind::Tests,
                          .name = "A",
                          .last = Sample{scratch.write("last.dump", builder.build()), 1},
                          .tests = {"A.B"}};
  const OpenOptions options{.usesCache = false};
  CHECK(judgeRecordings({older}, {}, options).at(0).doubt.starts_with("it runs on .NET 7"));
  const std::vector<Judgement> both = judgeRecordings({older, current}, {}, options);
  REQUIRE(both.size() == 1);
  CHECK(both[0].doubt.empty());
  CHECK(both[0].warnings.back().starts_with("A is not checked: it runs on .NET 7"));
}

TEST_CASE("A host that was judged while it ran is not judged again, unless it ran on or failed") {
  const ScratchFolder scratch;
  HeapBuilder builder;
  builder.addStatic("Shop.Store", "instance", builder.object("Shop.Store"));
  const std::string dump = scratch.write("last.dump", builder.build());
  Recording host{.kind = HostKind::Tests, .name = "A", .last = Sample{dump, 1}, .tests = {"A.B"}};
  const OpenOptions options{.usesCache = false};
  JudgedHosts judged;
  REQUIRE(judgeEarly(host, {}, options, judged));
  std::filesystem::remove(dump);
  CHECK(judgeRecordings({host}, {}, options, judged).at(0).scope == "1 test");

  host.last = Sample{dump, 2};
  CHECK_THROWS_AS(judgeRecordings({host}, {}, options, judged), Error);
  host.last = Sample{dump, 1};
  host.problems = {"disk full"};
  CHECK(judgeRecordings({host}, {}, options, judged).at(0).doubt.ends_with("disk full"));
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
