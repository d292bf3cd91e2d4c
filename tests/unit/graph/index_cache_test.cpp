#include <cstdlib>
#include <filesystem>

#include "analyzer/graph/type_totals.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/scratch.hpp"

namespace gcdump {
namespace {

TEST_CASE("the state of the cache never changes an answer") {
  namespace fs = std::filesystem;
  const ScratchFolder folder;
  setenv("XDG_CACHE_HOME", folder.path().c_str(), 1);
  const fs::path cache = folder.path() + "/gcdump";
  const std::string dump = folder.write("a.dump", randomHeap(5, 100'000, 1.9));
  int builds = 0;
  const auto liveBytes = [&] {
    builds = 0;
    const Heap heap(dump, {.progress = [&](std::string_view) { ++builds; }});
    heap.paths();
    return heap.totals().all.liveBytes;
  };
  const auto entries = [&] { return std::vector<fs::path>(fs::directory_iterator(cache), {}); };
  const std::uint64_t expected = Heap(dump, {.usesCache = false}).totals().all.liveBytes;
  CHECK_FALSE(fs::exists(cache));

  CHECK(liveBytes() == expected);
  CHECK(fs::status(cache).permissions() == fs::perms::owner_all);
  CHECK(liveBytes() == expected);
  CHECK(builds == 0);

  for (const fs::path& entry : entries()) {
    std::string content = contentOf(entry);
    content[content.size() / 2] ^= 1;
    folder.write("gcdump/" + entry.filename().string(), content);
  }
  CHECK(liveBytes() == expected);
  CHECK(builds >= 3);

  for (const fs::path& entry : entries())
    fs::permissions(entry, fs::perms::others_write, fs::perm_options::add);
  CHECK(liveBytes() == expected);
  CHECK(builds >= 3);

  const std::string someEntry = contentOf(entries().front());
  for (const fs::path& entry : entries()) folder.write("gcdump/" + entry.filename().string(), someEntry);
  CHECK(liveBytes() == expected);

  fs::remove_all(cache);
  folder.write("gcdump", "a file where the folder should be");
  CHECK(liveBytes() == expected);
}

}  // namespace
}  // namespace gcdump
