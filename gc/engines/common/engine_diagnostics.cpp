// The walks that debuggers, profilers and the recorder ask of an Engine.
#include "gc/engines/common/engine.hpp"

namespace gcdump::engines {
namespace {

constexpr std::uint32_t kPinningHandleFlag = 1;
constexpr std::uint32_t kRefCountedHandleFlag = 8;

std::uint32_t flagsOfHandle(gcapi::ExecutionEngine& runtime, HandleType type, Ref object) {
  switch (type) {
    case HandleType::Strong:
    case HandleType::SizedRef:
      return 0;
    case HandleType::Pinned:
    case HandleType::AsyncPinned:
      return kPinningHandleFlag;
    case HandleType::RefCounted:
      return kRefCountedHandleFlag |
             (runtime.isRefCountedHandleStrong(toObject(object)) ? 0 : gcapi::kWeakHandleFlag);
    default:
      return gcapi::kWeakHandleFlag;
  }
}

}  // namespace

void Engine::walkHeap(gcapi::ObjectVisitor visit, void* state, int generation, bool includeLarge) {
  makeWalkable();
  const Type* free = freeType();
  bool goesOn = true;
  forEachSpan([&](const Span& span) {
    if (span.generation > gcapi::kMaxGeneration ? !includeLarge : span.generation > generation) return;
    for (Ref object = span.first; goesOn && object < span.end; object += sizeOf(object)) {
      if (typeSlot(object) != free) goesOn = visit(toObject(object), state);
    }
  });
}

void Engine::walkSuspendedHeap(gcapi::ObjectVisitor visit, void* state, int generation, bool includeLarge) {
  Engine::walkHeap(visit, state, generation, includeLarge);
}

void Engine::walkTargets(Object* object, gcapi::ObjectVisitor visit, void* state) {
  std::pair target(visit, state);
  const auto toTarget = [](Object*, Object** slot, void* pair) {
    const auto& [visitTarget, targetState] = *static_cast<decltype(target)*>(pair);
    return visitTarget(*slot, targetState);
  };
  Engine::walkReferences(object, toTarget, &target);
}

void Engine::walkReferences(Object* object, gcapi::ReferenceVisitor visit, void* state) {
  if (object == nullptr) return;
  Ref ref = toRef(object);
  bool goesOn = true;
  const auto report = [&](Ref* slot) {
    if (goesOn && *slot != nullptr) goesOn = visit(object, reinterpret_cast<Object**>(slot), state);
  };
  if (typeSlot(ref)->has(Type::kIsCollectible)) {
    Ref loader = toRef(runtime_.loaderAllocatorOf(object));
    report(&loader);
  }
  forEachSlot(ref, *typeSlot(ref), sizeOf(ref), report);
}

void Engine::scanHandles(gcapi::HandleVisitor visit, int, gcapi::ScanContext* scan) {
  handles_.forEach([&](Ref* handle, Ref object) {
    const HandleType type = handles_.typeOf(handle);
    if (type == HandleType::Dependent) return;
    visit(reinterpret_cast<gcapi::Handle>(handle), nullptr, flagsOfHandle(runtime_, type, object), scan,
          false);
  });
}

void Engine::scanDependentHandles(gcapi::HandleVisitor visit, int, gcapi::ScanContext* scan) {
  handles_.forEach([&](Ref* handle, Ref) {
    if (handles_.typeOf(handle) != HandleType::Dependent) return;
    Ref value = handles_.extraOf(handle);
    if (value != nullptr) visit(reinterpret_cast<gcapi::Handle>(handle), toObject(value), 0, scan, true);
  });
}

void Engine::describeRegions(gcapi::RegionVisitor visit, void* state) {
  forEachSpan(
      [&](const Span& span) { visit(state, span.generation, span.first, span.end, span.reservedEnd); });
}

unsigned Engine::regionOf(Object* object, std::byte** start, std::byte** end, std::byte** reservedEnd) {
  Span found{.generation = INT32_MAX};
  forEachSpan([&](const Span& span) {
    if (toRef(object) >= span.first && toRef(object) < span.reservedEnd) found = span;
  });
  if (const auto* segment = frozen_.find(object))
    found = {INT32_MAX, segment->first, segment->end, segment->end};
  *start = found.first;
  *end = found.end;
  *reservedEnd = found.reservedEnd;
  return found.generation;
}

}  // namespace gcdump::engines
