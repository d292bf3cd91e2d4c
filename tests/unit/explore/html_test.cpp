#include <nlohmann/json.hpp>

#include "analyzer/html/heap_page.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/heap_builder.hpp"

namespace gcdump {
namespace {

std::string pageOf(Snapshot snapshot) {
  std::vector<Heap> heaps;
  heaps.emplace_back(std::move(snapshot));
  return renderHtml(Series::of(std::move(heaps)), {});
}

/// As a browser reads it: up to the first end of a script.
nlohmann::json dataIn(const std::string& page) {
  const std::string_view opening = R"(type="application/json">)";
  const std::size_t start = page.find(opening) + opening.size();
  return nlohmann::json::parse(page.substr(start, page.find("</script", start) - start));
}

TEST_CASE("a page stays under 5 MB however many and long the names are") {
  constexpr int kTypes = 1500;
  HeapBuilder builder;
  for (int index = 0; index < kTypes; ++index) {
    const std::string name = "T" + std::to_string(index) + std::string(400, '<');
    builder.addStatic(name, "Instance", builder.object(name));
  }
  const std::string page = pageOf(builder.build());
  CHECK(page.size() < 5'000'000);
  const nlohmann::json data = dataIn(page);
  CHECK(data["omittedTypes"] > 0);
  CHECK(data["types"].size() + data["omittedTypes"].get<std::size_t>() == kTypes);
}

TEST_CASE("names that are markup or no UTF-8 stay inside the page's data") {
  HeapBuilder builder;
  builder.addStatic("App", "Held", builder.object("</script><!--\xff"));
  CHECK(dataIn(pageOf(builder.build()))["types"][0]["name"] == "</script><!--\\xff");
}

TEST_CASE("the map of a generation adds up to its live objects and garbage") {
  HeapBuilder builder;
  builder.startRegion(Generation::Large);
  builder.object("System.Byte[]", 100'000);
  builder.addStatic("App", "Held", builder.object("System.Byte[]", 200'000));
  const nlohmann::json large = dataIn(pageOf(builder.build()))["generations"].back();
  std::array<std::uint64_t, 3> sums{};
  for (const nlohmann::json& cell : large["cells"]) {
    for (std::size_t part = 0; part < sums.size(); ++part) sums[part] += cell[part + 1].get<std::uint64_t>();
  }
  CHECK(large["name"] == "Large objects");
  CHECK(sums == std::array<std::uint64_t, 3>{200'024, 100'024, 0});
}

}  // namespace
}  // namespace gcdump
