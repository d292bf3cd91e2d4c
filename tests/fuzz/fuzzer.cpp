// libFuzzer's entry points, for the target that ./run names.
#include <cstdlib>

#include "dumpfmt/base/file.hpp"
#include "tests/fuzz/targets/targets.hpp"

namespace {

const gcdump::FuzzTarget* chosen = nullptr;

}  // namespace

// NOLINTBEGIN(readability-identifier-naming)

extern "C" int LLVMFuzzerInitialize(int* /*argc*/, char*** /*argv*/) {
  const char* name = std::getenv("GCDUMP_FUZZ_TARGET");
  const char* corpus = std::getenv("GCDUMP_FUZZ_CORPUS");
  chosen = &gcdump::fuzzTargetNamed(name != nullptr ? name : "");
  if (corpus == nullptr) return 0;
  int number = 0;
  for (const std::string& seed : chosen->seeds()) {
    gcdump::AtomicFile file(std::string(corpus) + "/seed-" + std::to_string(++number));
    file.write(gcdump::asBytes(seed));
    file.commit();
  }
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  chosen->accepts(std::as_bytes(std::span(data, size)));
  return 0;
}

// NOLINTEND(readability-identifier-naming)
