// The balance, and who answers for malloc.
#include <random>

#include "tests/support/scenario.hpp"

namespace gcdump {
namespace {

constexpr std::uint64_t kMillion = 1'000'000;

Diagnosis diagnoseNative(std::initializer_list<std::size_t> sizes, const Scenario& scenario) {
  return diagnose(seriesOf(sizes, [&](HeapBuilder& heap, std::size_t size) {
    heap.snapshot().provenance.provide({Fact::Malloc});
    heap.addStatic("App.Main", "Name", heap.object("System.String"));
    scenario(heap, size);
  }));
}

std::vector<ObjectId> ownersOfAMegabyte(HeapBuilder& heap, std::size_t count) {
  std::vector<ObjectId> handles = heap.objects("System.CodecHandle", count);
  for (const ObjectId handle : handles) heap.snapshot().native.owners.add(handle, kMillion);
  return handles;
}

TEST_CASE("the balance adds up to resident memory, whatever part of the objects is resident") {
  std::mt19937 random(GENERATE(range(0, 50)));
  Summary dump{.totals = {.liveBytes = random() % 1000, .deadBytes = random() % 1000}};
  dump.gauges.regionBytes = random() % 3000;
  dump.process.committedBytes = random() % 3000;
  for (std::size_t area = 0; area <= raw(Area::Unexplained); ++area) {
    dump.native.areas.push_back({makeId<Area>(area), 1 + random() % 1500});
    dump.process.residentBytes += dump.native.areas.back().bytes;
  }
  CHECK(Balance::of(std::span(&dump, 1)).total().bytes.at(0) == dump.process.residentBytes);
  dump.provenance.provide({Fact::Areas, Fact::Residency});
  const Balance balance = Balance::of(std::span(&dump, 1));
  CHECK(balance.total().bytes.at(0) == dump.process.residentBytes);
  CHECK(balance[MemoryPart::Stacks].bytes.at(0) == dump.native.bytesIn(Area::Stacks));
}

TEST_CASE("growth that is no leak is put down to its area") {
  const auto causeOf = [](Area area) {
    const Diagnosis diagnosis = diagnoseNative({10, 110}, [&](HeapBuilder& heap, std::size_t size) {
      heap.snapshot().provenance.provide({Fact::Areas, Fact::Residency});
      heap.snapshot().native.areas = {{area, size * kMillion}};
    });
    CHECK(diagnosis.findings.empty());
    return diagnosis.footprint.cause;
  };
  CHECK(causeOf(Area::MallocFree) == "malloc-free");
  CHECK(causeOf(Area::LoaderHeaps) == "code");
  CHECK(causeOf(Area::Stacks) == "stacks");
  CHECK(causeOf(Area::MallocUnread) == "native-memory");
}

TEST_CASE("a few small objects with much malloc behind them come before many without") {
  const Diagnosis diagnosis = diagnoseNative({4, 24}, [](HeapBuilder& heap, std::size_t size) {
    heap.addStatic("App.Main", "Codecs", heap.list("System.CodecHandle", ownersOfAMegabyte(heap, size)));
    heap.addStatic("App.Main", "Orders", heap.list("App.Order", heap.objects("App.Order", size * 100)));
  });
  CHECK(headlines(diagnosis) == Lines{"leak unbounded-collection App.Main.Codecs: 24 System.CodecHandle",
                                      "leak unbounded-collection App.Main.Orders: 2400 App.Order"});
  CHECK(diagnosis.findings.at(0).nativeBytes == 24 * kMillion);
  CHECK(diagnosis.findings.at(0).nativeGrowth == 20 * kMillion);
}

TEST_CASE("one open handle whose malloc keeps growing is named after the program's field") {
  CHECK(headlines(diagnoseNative({5, 10, 15, 20}, [](HeapBuilder& heap, std::size_t size) {
          const ObjectId handle = heap.object("System.StoreHandle");
          heap.snapshot().native.owners.add(handle, size * kMillion);
          const ObjectId store = heap.object("System.Store", {{"_handle", handle}});
          heap.addStatic("System.AppDomain", "s_domain", heap.object("App.Wiki", {{"_store", store}}));
        })) == Lines{"leak native-memory App.Wiki._store: 1 System.StoreHandle"});
}

TEST_CASE("dead owners are named after their wrapper, and count only while a finalizer is due") {
  const bool areDisposed = GENERATE(false, true);
  const Lines found = headlines(diagnoseNative({10, 50}, [&](HeapBuilder& heap, std::size_t size) {
    for (const ObjectId handle : ownersOfAMegabyte(heap, size)) {
      heap.object("System.CodecStream", {{"_codec", heap.object("System.Codec", {{"_handle", handle}})}});
      heap.snapshot().gc.registeredForFinalization.add(handle);
      if (areDisposed) heap.snapshot().gc.suppressedFinalization.add(handle);
    }
  }));
  CHECK(found == (areDisposed
                      ? Lines{}
                      : Lines{"leak undisposed undisposed System.CodecStream: 50 System.CodecStream"}));
}

TEST_CASE("lost malloc has its method, and what a library keeps takes far more") {
  const auto found = [](Reach reach, std::uint64_t weight) {
    return headlines(diagnoseNative({1, 2}, [&](HeapBuilder& heap, std::size_t sequence) {
      heap.recordAs(sequence);
      Snapshot& snapshot = heap.snapshot();
      snapshot.provenance.provide({Fact::MallocSamples});
      const FrameId frame = snapshot.history.frames.add({heap.method("App.Export", "Run"), "Export.cs", 31});
      for (const Moment& moment : snapshot.history.snapshots) {
        for (std::uint64_t index = 20; index > 0; --index)
          snapshot.native.samples.push_back(
              {{frame}, weight, weight, moment.timeMs - moment.timeMs / 40 * (index - 1), 0, reach});
      }
      std::ranges::sort(snapshot.native.samples, {}, &MallocSample::timeMs);
    }));
  };
  const Lines leak = {"leak native-memory malloc in App.Export.Run: 40 native memory"};
  CHECK(found(Reach::Nothing, 200'000) == leak);
  CHECK(found(Reach::Library, 200'000).empty());
  CHECK(found(Reach::Library, kMillion) == leak);
}

TEST_CASE("what the runtime takes for assemblies that pile up is no second finding") {
  const auto rulesWith = [](std::size_t assemblies) {
    const Diagnosis diagnosis = diagnoseNative({1, 2}, [&](HeapBuilder& heap, std::size_t sequence) {
      heap.recordAs(sequence);
      Snapshot& snapshot = heap.snapshot();
      snapshot.provenance.provide({Fact::MallocSamples, Fact::Methods});
      for (std::size_t index = 0; index < assemblies * sequence; ++index)
        snapshot.modules.add({.assembly = "Generated", .isDynamic = true});
      const std::vector frames = {
          snapshot.history.frames.add({heap.method("System.Reflection.Emit.AssemblyBuilder", "Define")}),
          snapshot.history.frames.add({heap.method("App.Export", "Run"), "Export.cs", 31})};
      for (const Moment& moment : snapshot.history.snapshots) {
        for (std::uint64_t index = 20; index > 0; --index)
          snapshot.native.samples.push_back({frames, 200'000, 200'000,
                                             moment.timeMs - moment.timeMs / 40 * (index - 1), 0,
                                             Reach::Nothing});
      }
      std::ranges::sort(snapshot.native.samples, {}, &MallocSample::timeMs);
    });
    Lines rules;
    for (const Finding& finding : diagnosis.findings) rules.push_back(finding.rule);
    return rules;
  };
  CHECK(rulesWith(0) == Lines{"native-memory"});
  CHECK(rulesWith(500) == Lines{"dynamic-assemblies"});
}

TEST_CASE("without samples, lost malloc is known by its size") {
  CHECK(headlines(diagnoseNative({100, 400}, [](HeapBuilder& heap, std::size_t size) {
          heap.snapshot().native.lost = {{40'016, size}, {64, 5000}};
        })) == Lines{"leak native-memory malloc of 40,016 bytes: 400 native memory"});
}

}  // namespace
}  // namespace gcdump
