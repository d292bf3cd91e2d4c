// The verifier, the zero engine, and what the engines share.
#include "dumpfmt/base/ids.hpp"
#include "gc/engines/common/handshake.hpp"
#include "gc/engines/stats/pause_histogram.hpp"
#include "gc/engines/zero/zero_engine.hpp"
#include "tests/unit/engines/mock_program.hpp"

namespace gcdump::engines {
namespace {

TEST_CASE_METHOD(MockProgram<>, "the verifier names each kind of fault") {
  Ref& holder = oldRoot(node());
  Ref young = node();
  const auto names = [](Ref object) { return ContainsSubstring(toHex(addressOf(object))); };
  SECTION("a store that went round the barrier") {
    fieldOf(holder, 1) = young;
    CHECK_THAT(fault(), ContainsSubstring("its card is not set") && names(holder) && names(young));
  }
  SECTION("a reference to no object") {
    store(fieldOf(holder, 0), young + kWord);
    CHECK_THAT(fault(), ContainsSubstring("at offset 8") && ContainsSubstring("no object") && names(holder));
  }
  SECTION("a write past the end of an object") {
    Ref next = node();
    std::memset(young + kWord, 0x40, next - young);
    CHECK_THAT(fault(), ContainsSubstring("invalid type") && names(young) && names(next));
  }
  SECTION("a stale root") {
    root(holder + 4 * kPageSize);
    CHECK_THAT(fault(), ContainsSubstring("a stack refers to"));
  }
  SECTION("a stale handle") {
    handle(HandleType::WeakLong, holder + kWord);
    CHECK_THAT(fault(), ContainsSubstring("a handle refers to"));
  }
}

TEST_CASE_METHOD(MockProgram<>, "a range of an array of structs yields just the references within it") {
  Ref array = allocate(structsType, 4);
  std::vector<std::ptrdiff_t> words;
  forEachSlotIn(array, *typeSlot(array), sizeOf(array), array + 9 * kWord, array + 17 * kWord,
                [&](Ref* slot) { words.push_back(slot - reinterpret_cast<Ref*>(array)); });
  CHECK(words == std::vector<std::ptrdiff_t>{9, 11, 13, 14, 16});
}

TEST_CASE_METHOD(MockProgram<>, "a large object that reuses a gap is zeroed") {
  Ref dead = allocate(bytesType, 300'000);
  std::memset(dead + 2 * kWord, 1, 300'000);
  root(allocate(bytesType, 100'000));
  collect(2, GENERATE(gcapi::kBlocking, gcapi::kCompacting));
  Ref reused = allocate(bytesType, 200'000);
  REQUIRE(reused == dead);
  CHECK(std::count(reused + 2 * kWord, reused + 2 * kWord + 200'000, std::byte{}) == 200'000);
  CHECK(objects().size() == 2);
}

TEST_CASE_METHOD(MockProgram<>, "handles keep their type, and are reused") {
  HandleManager& handles = engine.handleManager();
  const gcapi::Handle first = handle(HandleType::Strong, node());
  const gcapi::Handle weak = handle(HandleType::WeakLong, nullptr);
  CHECK(handles.typeOf(weak) == HandleType::WeakLong);
  CHECK(handles.storeIfNull(weak, *first));
  CHECK_FALSE(handles.storeIfNull(weak, toObject(node())));
  handles.destroyOfUnknownType(first);
  CHECK(handle(HandleType::Strong, nullptr) == first);
  collect(0);
  CHECK(*weak == nullptr);
}

TEST_CASE("zero keeps every object, sets no card, and fails at its limit") {
  Settings settings = quietSettings();
  settings.memory.hardLimit = kMiB;
  MockProgram<ZeroEngine> program(settings);
  CHECK(program.runtime.barrier.ephemeralLow == program.runtime.barrier.ephemeralHigh);
  std::vector<Ref> allocated;
  while (Ref object = program.allocate(program.bytesType, 1000)) allocated.push_back(object);
  program.engine.collect(2, false, gcapi::kBlocking);
  CHECK(allocated.size() > 850);
  CHECK(program.objects() == allocated);
  CHECK(program.engine.allocatedBytes() == allocated.size() * 1024);
}

TEST_CASE("the engines refuse every interface but that of .NET 10") {
  CHECK_NOTHROW(requireKnownRuntime({4}, {5, 5}));
  CHECK_THROWS_WITH(requireKnownRuntime({2}, {5, 3}), ContainsSubstring("need .NET 10"));
  CHECK_THROWS_WITH(requireKnownRuntime({4}, {5, 8}), ContainsSubstring("has 5.8"));
}

TEST_CASE("settings come from the runtime's configuration") {
  MockRuntime runtime;
  runtime.settings = {
      {"gcServer", 1}, {"GCHeapCount", 3}, {"GCHeapHardLimit", 64 * kMiB}, {"GCLOHThreshold", kGiB}};
  const Settings settings = Settings::read(runtime, {.stressBytes = 5});
  CHECK(settings.workerCount == 3);
  CHECK(settings.memory.hardLimit == 64 * kMiB);
  CHECK(settings.lohThreshold == 256 * kKiB);
  CHECK(settings.stressInterval == 5);
}

TEST_CASE("percentiles of pauses are close to exact") {
  PauseHistogram pauses;
  CHECK(pauses.percentile(99) == 0);
  for (std::uint64_t pause = 1; pause <= 1000; ++pause) pauses.add(pause * 1000);
  CHECK(pauses.total() == 500'500'000);
  CHECK(pauses.percentile(100) == 1'000'000);
  CHECK(pauses.percentile(50) >= 500'000);
  CHECK(pauses.percentile(50) <= 511'000);
}

}  // namespace
}  // namespace gcdump::engines
