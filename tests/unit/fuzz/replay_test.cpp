#include <filesystem>

#include "tests/fuzz/targets/targets.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/scratch.hpp"

namespace gcdump {

TEST_CASE("every fuzz target accepts its seeds, and refuses them cut in half") {
  for (const FuzzTarget& target : fuzzTargets()) {
    CAPTURE(target.name);
    for (const std::string& seed : target.seeds()) {
      CHECK_NOTHROW(target.run(asBytes(seed)));
      CHECK_FALSE(target.accepts(asBytes(seed).first(seed.size() / 2)));
    }
  }
}

TEST_CASE("what fuzzing once found is now read or refused") {
  std::error_code noFolder;
  for (const auto& find :
       std::filesystem::directory_iterator(GCDUMP_SOURCE_DIR "/tests/fuzz/finds", noFolder)) {
    CAPTURE(find.path());
    CHECK_NOTHROW(fuzzTargetNamed(find.path().stem().string()).accepts(asBytes(contentOf(find.path()))));
  }
}

}  // namespace gcdump
