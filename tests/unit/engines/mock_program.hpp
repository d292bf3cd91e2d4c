// A program on a MockRuntime: it allocates, stores references and asks for collections.
#pragma once

#include "gc/engines/generational/generational_engine.hpp"
#include "gc/engines/phases/heap_verifier.hpp"
#include "tests/support/catch.hpp"
#include "tests/unit/engines/mock_runtime.hpp"

namespace gcdump::engines {

/// Budgets so large that only the test collects, and no background thread, which the mock could not suspend.
inline Settings quietSettings(unsigned workers = 1) {
  return {
      .memory = {.physical = kGiB}, .isConcurrent = false, .workerCount = workers, .gen0Budget = 64 * kMiB};
}

template <class EngineType = GenerationalEngine>
struct MockProgram {
  explicit MockProgram(const Settings& settings = quietSettings()) : engine(runtime, settings) {
    runtime.collector = &engine;
    engine.initialize();
  }

  MockType nodeType = MockType::withFields(2);
  MockType bytesType = MockType::arrayOfBytes();
  MockType arrayType = MockType::arrayOfReferences();
  MockType structsType = MockType::arrayOfStructs();
  MockRuntime runtime;
  EngineType engine;

  /// Returns null when memory has run out.
  Ref allocate(const MockType& type, std::uint32_t length = 0, std::uint32_t flags = 0) {
    const Type& header = *type.type();
    const std::size_t size =
        header.baseSize + (header.has(Type::kHasElements) ? length * header.elementSize() : 0);
    if (size >= engine.lohThreshold()) flags |= gcapi::kOnLargeHeap;
    Ref object = toRef(engine.allocate(&runtime.context, size, flags));
    if (object == nullptr) return nullptr;
    typeSlot(object) = &header;
    if (length != 0) lengthOf(object) = length;
    return object;
  }
  Ref node(std::uint64_t value = 0, std::uint32_t flags = 0) {
    Ref object = allocate(nodeType, 0, flags);
    valueOf(object) = value;
    return object;
  }

  /// The result stays up to date.
  Ref& root(Ref object, std::uint32_t flags = 0) {
    return runtime.roots.emplace_back(MockRuntime::Root{object, flags}).target;
  }
  gcapi::Handle handle(HandleType type, Ref object) {
    return engine.handleManager().create(toObject(object), type);
  }

  static Ref& fieldOf(Ref node, std::size_t index) { return reinterpret_cast<Ref*>(node)[1 + index]; }
  static Ref& elementOf(Ref array, std::size_t index) { return reinterpret_cast<Ref*>(array)[2 + index]; }
  static std::uint64_t& valueOf(Ref node) { return reinterpret_cast<std::uint64_t*>(node)[3]; }
  void store(Ref& slot, Ref value) { runtime.store(&slot, value); }

  unsigned generationOf(Ref object) { return engine.generationOf(toObject(object)); }
  std::string fault() {
    engine.heap().nursery.closeSlices(runtime);
    return findHeapFault(engine.heap()).value_or("");
  }
  void collect(int generation, int mode = gcapi::kBlocking) {
    engine.collect(generation, false, mode);
    REQUIRE(fault().empty());
  }
  /// Roots the object, and collects until it is in gen2.
  Ref& oldRoot(Ref object) {
    Ref& kept = root(object);
    collect(1);
    collect(1);
    return kept;
  }

  /// What a walk of the whole heap finds.
  std::vector<Ref> objects() {
    std::vector<Ref> found;
    const auto note = [](gcapi::Object* object, void* list) {
      static_cast<std::vector<Ref>*>(list)->push_back(toRef(object));
      return true;
    };
    engine.walkSuspendedHeap(note, &found, kOldest, true);
    return found;
  }
};

}  // namespace gcdump::engines
