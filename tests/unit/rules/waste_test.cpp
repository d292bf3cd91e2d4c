#include "tests/support/scenario.hpp"

namespace gcdump {
namespace {

Diagnosis diagnoseBuffer(std::uint32_t length, const std::string& owner = "Shop.Report",
                         std::uint64_t threshold = 85'000) {
  return diagnoseSizes({1}, [&](HeapBuilder& heap, std::size_t) {
    heap.snapshot().process.lohThreshold = threshold;
    heap.addStatic(owner, "Page", heap.object("System.Byte[]", length));
  });
}

std::string evidenceOfOnly(const Diagnosis& diagnosis) {
  REQUIRE(diagnosis.findings.size() == 1);
  return evidenceOf(diagnosis.findings[0]).at(0);
}

TEST_CASE("the large object threshold counts the header") {
  CHECK(evidenceOfOnly(diagnoseBuffer(84'976))
            .starts_with("1 System.Byte[] of 85,000 bytes is held here on the large object heap"));
  CHECK(evidenceOfOnly(diagnoseBuffer(84'975))
            .starts_with("1 System.Byte[] of 84,999 bytes is held here, just under the threshold"));
  CHECK(diagnoseBuffer(81'920).findings.empty());
}

TEST_CASE("the threshold is the process's own") {
  CHECK(diagnoseBuffer(100'000, "Shop.Report", 200'000).findings.empty());
  CHECK(diagnoseBuffer(200'000, "Shop.Report", 200'000).findings.size() == 1);
}

TEST_CASE("pooled buffers and the framework's are no fault") {
  CHECK(diagnoseBuffer(131'072, "System.Buffers.SharedArrayPool<System.Byte>").findings.empty());
  CHECK(diagnoseBuffer(131'072, "Shop.BufferPool").findings.empty());
  CHECK(diagnoseBuffer(131'072, "System.Net.Tables").findings.empty());
}

TEST_CASE("dead buffers show churn, but a list's outgrown arrays do not") {
  const auto dropping = [](bool doubles) {
    return headlines({6}, [&](HeapBuilder& heap, std::size_t size) {
      for (std::size_t index = 0; index < size; ++index)
        heap.object("System.Byte[]", 100'000U << (doubles ? index : 0));
    });
  };
  CHECK(dropping(false) == Lines{"warning loh-buffer garbage: 6 System.Byte[]"});
  CHECK(dropping(true).empty());
}

Scenario recordedAllocations(const std::string& allocator) {
  return [=](HeapBuilder& heap, std::size_t size) {
    History& history = heap.snapshot().history;
    heap.snapshot().provenance.provide({Fact::Allocations});
    const std::vector frames = {history.frames.add({heap.method(allocator, "Get")}),
                                history.frames.add({heap.method("Shop.Report", "Render")})};
    history.sites.add({heap.type("System.Byte[]"), frames, true, size, size * 90'000, 90'000, 90'000});
  };
}

TEST_CASE("recorded churn names its method, and counts only what happened between the dumps") {
  CHECK(headlines({100, 130}, recordedAllocations("System.GC")) ==
        Lines{"warning loh-buffer Shop.Report.Render: 30 System.Byte[]"});
  CHECK(headlines({100, 100}, recordedAllocations("System.GC")).empty());
  CHECK(headlines({100, 130}, recordedAllocations("System.Buffers.SharedArrayPool<System.Byte>")).empty());
}

TEST_CASE("only live copies of a string are waste") {
  const auto keeping = [](std::size_t kept) {
    return headlines({300}, [&](HeapBuilder& heap, std::size_t size) {
      std::vector<ObjectId> texts;
      for (std::size_t index = 0; index < size; ++index) {
        const ObjectId text = heap.object("System.String", 4000);
        heap.snapshot().details.stringGroups.add(text, index % 2);
        if (index < kept) texts.push_back(text);
      }
      heap.addStatic("Shop.Import", "Cells", heap.list("System.String", texts));
    });
  };
  CHECK(keeping(300) == Lines{"warning duplicate-strings Shop.Import.Cells: 298 System.String"});
  CHECK(keeping(2).empty());
}

TEST_CASE("a collection is sparse from a quarter full") {
  const Scenario scenario = [](HeapBuilder& heap, std::size_t size) {
    const ObjectId list = heap.object("System.Collections.Generic.List<System.Byte>",
                                      {{"_items", heap.object("System.Byte[]", 4'000'000)}});
    heap.setFact(list, FieldFact::Count, static_cast<std::uint32_t>(size));
    heap.addStatic("Shop.Import", "Data", list);
  };
  CHECK(headlines({0}, scenario) ==
        Lines{"warning sparse-collection Shop.Import.Data: 1 System.Collections.Generic.List<System.Byte>"});
  CHECK(headlines({1'000'000}, scenario).empty());
}

}  // namespace
}  // namespace gcdump
