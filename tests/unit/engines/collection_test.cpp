#include "tests/unit/engines/mock_program.hpp"

namespace gcdump::engines {
namespace {

using Program = MockProgram<>;

TEST_CASE_METHOD(Program, "a survivor moves up one generation for each collection of its own") {
  Ref& object = root(node(7));
  Ref born = object;
  CHECK(generationOf(object) == 0);
  collect(0);
  CHECK(object != born);
  for (const auto& [collected, expected] : {std::pair(0, 1U), {1, 2}, {2, 2}}) {
    collect(collected);
    CHECK(generationOf(object) == expected);
  }
  CHECK(valueOf(object) == 7);
}

TEST_CASE_METHOD(Program, "a cycle dies with its last root") {
  Ref& first = root(node());
  Ref second = node();
  store(fieldOf(first, 0), second);
  store(fieldOf(second, 0), first);
  collect(2);
  CHECK(fieldOf(fieldOf(first, 0), 0) == first);
  first = nullptr;
  collect(2);
  CHECK(objects().empty());
}

TEST_CASE_METHOD(Program, "a card keeps a young object alive, and is cleared once that is old") {
  Ref& holder = oldRoot(allocate(arrayType, GENERATE(100, 400'000)));
  Ref& slot = elementOf(holder, lengthOf(holder) - 1);
  store(slot, node(5));
  collect(0);
  CHECK(engine.heap().arena.isCardSet(&slot));
  collect(1);
  CHECK(valueOf(slot) == 5);
  CHECK_FALSE(engine.heap().arena.isCardSet(&slot));
}

TEST_CASE_METHOD(Program, "a young collection reads no old object under a clean card") {
  Ref& holder = oldRoot(node());
  const Type* type = std::exchange(typeSlot(holder), nullptr);
  root(node());
  engine.collect(1, false, gcapi::kBlocking);
  typeSlot(holder) = type;
  CHECK(objects().size() == 2);
}

TEST_CASE_METHOD(Program, "pinned objects stay while their neighbours move") {
  Ref& moving = root(node(1));
  Ref& onStack = root(node(2) + kWord, gcapi::kPinnedRoot | gcapi::kInteriorRoot);
  const gcapi::Handle byHandle = handle(HandleType::Pinned, node(3));
  const std::array before{moving, onStack, toRef(*byHandle)};
  store(fieldOf(moving, 0), toRef(*byHandle));
  for (const int generation : {0, 1, 2}) collect(generation, gcapi::kCompacting);
  CHECK(moving != before[0]);
  CHECK(onStack == before[1]);
  CHECK(toRef(*byHandle) == before[2]);
  CHECK(fieldOf(moving, 0) == before[2]);
  CHECK(generationOf(onStack) == 2);
}

TEST_CASE_METHOD(Program, "an interior pointer keeps its object and follows it, even from its very end") {
  node();
  const std::uint32_t length = GENERATE(800, 3'000'000);
  Ref& end = root(allocate(bytesType, length) + 2 * kWord + length, gcapi::kInteriorRoot);
  node();
  end[-1] = std::byte{9};
  for (const int generation : {0, 1, 2}) collect(generation, gcapi::kAggressive);
  CHECK(objects() == std::vector{end - length - 2 * kWord});
  CHECK(end[-1] == std::byte{9});
}

TEST_CASE_METHOD(Program, "a finalizable object needs two collections") {
  Ref object = node(1, gcapi::kFinalizable);
  store(fieldOf(object, 0), node(2));
  const gcapi::Handle shortWeak = handle(HandleType::WeakShort, object);
  const gcapi::Handle longWeak = handle(HandleType::WeakLong, object);
  collect(2);
  CHECK(*shortWeak == nullptr);
  Ref ready = toRef(engine.nextToFinalize());
  REQUIRE(ready == toRef(*longWeak));
  CHECK(valueOf(fieldOf(ready, 0)) == 2);
  collect(2);
  CHECK(*longWeak == nullptr);
  CHECK(engine.nextToFinalize() == nullptr);
}

TEST_CASE_METHOD(Program, "critical finalizers come last, and suppressed ones not at all") {
  const MockType critical = MockType::withFields(2, Type::kHasCriticalFinalizer);
  valueOf(allocate(critical, 0, gcapi::kFinalizable)) = 1;
  engine.suppressFinalization(toObject(node(2, gcapi::kFinalizable)));
  node(3, gcapi::kFinalizable);
  collect(0);
  std::vector<std::uint64_t> order;
  while (gcapi::Object* object = engine.nextToFinalize()) order.push_back(valueOf(toRef(object)));
  CHECK(order == std::vector<std::uint64_t>{3, 1});
}

TEST_CASE_METHOD(Program, "a dependent value lives through its key, and does not keep the key") {
  HandleManager& handles = engine.handleManager();
  Ref& key = root(node(1));
  Ref middle = node(2);
  Ref last = node(3);
  store(fieldOf(last, 0), key);
  const gcapi::Handle second = handles.createDependent(toObject(middle), toObject(last));
  handles.createDependent(toObject(key), toObject(middle));
  collect(0);
  CHECK(valueOf(toRef(handles.dependentOf(second))) == 3);
  key = nullptr;
  collect(1);
  CHECK(*second == nullptr);
  CHECK(handles.dependentOf(second) == nullptr);
}

TEST_CASE_METHOD(Program, "an interior handle keeps its pointer current") {
  Ref& object = root(node());
  std::byte* pointer = object + kWord;
  engine.handleManager().createWithExtra(toObject(object), HandleType::WeakInteriorPointer, &pointer);
  collect(0);
  CHECK(pointer == object + kWord);
}

TEST_CASE_METHOD(Program, "sync blocks follow their objects, and are cleared with them") {
  Ref& kept = root(node());
  runtime.syncBlocks = {node(), kept};
  collect(0);
  CHECK(runtime.syncBlocks == std::vector<Ref>{nullptr, kept});
}

TEST_CASE_METHOD(Program, "an instance keeps its collectible type's loader") {
  const MockType collectible = MockType::withFields(0, Type::kIsCollectible);
  runtime.loader = node(0, gcapi::kOnPinnedHeap);
  Ref& instance = root(allocate(collectible));
  collect(2);
  CHECK(objects().size() == 2);
  instance = nullptr;
  collect(2);
  CHECK(objects().empty());
}

TEST_CASE_METHOD(Program, "survivors fill the holes in gen2 before it grows") {
  constexpr std::uint32_t kCount = 10'000;
  Ref& array = root(allocate(arrayType, kCount));
  const auto renew = [&](std::size_t step) {
    for (std::size_t index = 0; index < kCount; index += step)
      store(elementOf(array, index), allocate(bytesType, 200));
    collect(1);
    collect(1);
  };
  renew(1);
  // Pins keep the regions from being compacted.
  for (std::size_t index = 1; index < kCount; index += 100) root(elementOf(array, index), gcapi::kPinnedRoot);
  for (std::size_t index = 0; index < kCount; index += 2) elementOf(array, index) = nullptr;
  collect(2);
  const std::size_t footprint = engine.heap().regions.footprint(kOldest);
  renew(2);
  CHECK(engine.heap().regions.footprint(kOldest) == footprint);
  CHECK(objects().size() == kCount + 1);
}

TEST_CASE("stress moves all that is not pinned, and poisons the old copies") {
  Settings settings = quietSettings();
  settings.stressInterval = 4 * kMiB;
  Program program(settings);
  Ref& small = program.oldRoot(program.node(1));
  Ref& pinned = program.root(program.node(2), gcapi::kPinnedRoot);
  Ref& beside = program.root(program.node(3));
  Ref& large = program.root(program.allocate(program.bytesType, 100'000));
  const std::array before{small, beside, large, pinned};
  while (program.engine.collectionCount(kOldest, 0) == 0) program.allocate(program.bytesType, 50'000);
  for (Ref old : {before[0], before[1], before[2]}) CHECK(old[kWord] == std::byte{kPoison});
  CHECK(pinned == before[3]);
  CHECK(Program::valueOf(small) + Program::valueOf(beside) + lengthOf(large) == 100'004);
}

TEST_CASE("at the hard limit allocation fails, and works again once there is garbage") {
  Settings settings = quietSettings();
  settings.memory.hardLimit = 12 * kMiB;
  Program program(settings);
  const std::uint32_t length = GENERATE(500, 50'000);
  Ref& list = program.root(nullptr);
  std::size_t bytes = 0;
  for (; Ref link = program.allocate(program.arrayType, length); bytes += length * kWord) {
    program.store(Program::elementOf(link, 0), list);
    list = link;
    program.allocate(program.arrayType, length);
  }
  CHECK(bytes > 10 * kMiB);
  CHECK(program.engine.heap().ledger.committed() <= settings.memory.hardLimit);
  list = nullptr;
  CHECK(program.allocate(program.bytesType, 10 * kMiB) != nullptr);
}

}  // namespace
}  // namespace gcdump::engines
