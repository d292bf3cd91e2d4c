#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <thread>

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
  const auto entries = [&] {
    std::vector<fs::path> files(fs::directory_iterator(cache), {});
    std::erase_if(files, [](const fs::path& file) { return file.extension() != ".index"; });
    return files;
  };
  const std::uint64_t expected = Heap(dump, {.usesCache = false}).totals().all.liveBytes;
  CHECK_FALSE(fs::exists(cache));

  CHECK(liveBytes() == expected);
  CHECK(fs::status(cache).permissions() == fs::perms::owner_all);
  CHECK(liveBytes() == expected);
  CHECK(builds == 0);
  std::this_thread::sleep_for(
      std::chrono::milliseconds(20));  // File times may tick as slowly as the scheduler.

  for (const fs::path& entry : entries()) {
    // In place, and with the time of the last change put back.
    const std::string content = contentOf(entry);
    const auto changed = fs::last_write_time(entry);
    std::fstream(entry)
        .seekp(static_cast<std::streamoff>(content.size() / 2))
        .put(static_cast<char>(content[content.size() / 2] ^ 1));
    fs::last_write_time(entry, changed);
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
