#include "tests/fuzz/targets/mutation.hpp"

#include "tests/support/catch.hpp"

namespace gcdump {
namespace {

/// Both outcomes must occur, or the changes reach nothing, or nothing past the first check.
void checkMutations(const FuzzTarget& target, const std::vector<std::string>& seeds, std::size_t count) {
  CAPTURE(target.name);
  REQUIRE_FALSE(seeds.empty());
  for (const std::string& seed : seeds) {
    CHECK_NOTHROW(target.run(asBytes(seed)));
    CHECK_FALSE(target.accepts(asBytes(seed).first(seed.size() / 2)));
  }
  const MutationCounts counts = runMutations(target, seeds, count);
  CHECK(counts.refused > 0);
  // Checksums cover every byte of a .dump.
  if (target.name != "dump") CHECK(counts.read > 0);
}

TEST_CASE("every reader reads its seeds, and reads or refuses them damaged") {
  for (const FuzzTarget& target : fuzzTargets()) {
    // It needs real cores, which tests/e2e/test_mutations.py gives it.
    if (target.run != fuzzRuntime) checkMutations(target, target.seeds(), 1000);
  }
}

}  // namespace
}  // namespace gcdump
