#include "gc/engines/phases/heap_verifier.hpp"

#include <sys/mman.h>

#include <unordered_set>

#include "dumpfmt/base/error.hpp"
#include "dumpfmt/base/ids.hpp"
#include "gc/engines/phases/stack_roots.hpp"

namespace gcdump::engines {
namespace {

std::string hexOf(const void* address) {
  return toHex(addressOf(address));
}

/// Throws Error at the first fault.
class HeapVerifier {
 public:
  explicit HeapVerifier(Heap& heap) : heap_(heap), marks_(heap.map.marks), freeType_(heap.freeType()) {}

  void run() {
    for (const Region* region : heap_.regions.regionsOf(0)) indexYoung(*region);
    for (unsigned generation = 1; generation <= kOldest; ++generation) {
      for (const Region* region : heap_.regions.regionsOf(generation)) checkOld(*region, generation);
    }
    checkLarge(heap_.large);
    checkLarge(heap_.pinned);
    heap_.map.forEachOpenRegion([&](std::size_t region) {
      std::byte* start = heap_.arena.regionStart(region);
      marks_.forEach(start, start + kRegionSize, [&](Ref object) { checkReferences(object); });
    });
    checkHandles();
    checkFinalization();
    checkStacks();
  }

 private:
  /// A wild type pointer must not crash the check that is there to name it.
  bool isPlausible(const Type* type) {
    if (type == lastType_ || knownTypes_.contains(type)) return true;
    auto* page = reinterpret_cast<void*>(alignDown(addressOf(type), kPageSize));
    if (addressOf(type) % kWord != 0 || heap_.arena.contains(type) || msync(page, kPageSize, MS_ASYNC) != 0) {
      return false;
    }
    knownTypes_.insert(type);
    return true;
  }

  std::size_t checkedSize(Ref object, Ref limit) {
    const Type* type = typeSlot(object);
    if (!isPlausible(type)) {
      throw Error("object " + hexOf(object) + " has the invalid type " + hexOf(type) +
                  "; something may have written past the end of object " + hexOf(lastObject_));
    }
    const std::size_t size = sizeOf(object, *type);
    if (size < kMinObjectSize || size > static_cast<std::size_t>(limit - object)) {
      throw Error("object " + hexOf(object) + " has the impossible size " + std::to_string(size));
    }
    lastType_ = type;
    lastObject_ = object;
    return size;
  }

  /// More marks than one for each slice do gen0 no harm.
  void indexYoung(const Region& region) {
    for (Ref object = region.first; object < region.top; object += checkedSize(object, region.top)) {
      marks_.set(object);
    }
  }

  void checkOld(const Region& region, unsigned generation) {
    std::size_t bytes = 0;
    Ref end = region.first;
    marks_.forEach(region.start(), region.end(), [&](Ref object) {
      if (object >= region.top || (object != end && object < end + kMinObjectSize)) {
        throw Error("object " + hexOf(object) + " overlaps object " + hexOf(lastObject_) +
                    " or its region's end");
      }
      end = object + checkedSize(object, region.top);
      bytes += end - object;
    });
    if (bytes != region.liveBytes || heap_.generationOf(region.first) != generation) {
      throw Error("region " + hexOf(region.start()) + " holds " + std::to_string(bytes) + " bytes in gen" +
                  std::to_string(heap_.generationOf(region.first)) + ", but the books say " +
                  std::to_string(region.liveBytes) + " in gen" + std::to_string(generation));
    }
  }

  void checkLarge(const LargeSpace& space) {
    for (const auto& [object, size] : space.objects()) {
      if (!marks_.test(object) || checkedSize(object, space.top()) != size) {
        throw Error("large object " + hexOf(object) + " is not what was allocated there");
      }
    }
  }

  bool isObject(Ref target) const {
    if (!heap_.arena.contains(target)) return target == nullptr || heap_.frozen.find(target) != nullptr;
    const Lane lane = heap_.arena.laneOf(target);
    return addressOf(target) % kWord == 0 && target < heap_.arena.startOf(lane) + heap_.map.extent(lane) &&
           marks_.test(target) && typeSlot(target) != freeType_;
  }

  void checkRoot(Ref target, const char* holder) const {
    if (!isObject(target))
      throw Error(std::string(holder) + " refers to " + hexOf(target) + ", which is no object");
  }

  void checkReferences(Ref object) const {
    const unsigned generation = heap_.generationOf(object);
    const auto check = [&](Ref target, const void* slot) {
      const char* fault = nullptr;
      if (!isObject(target)) {
        fault = ", which is no object";
      } else if (heap_.generationOf(target) < generation && !heap_.arena.isCardSet(slot)) {
        fault = ", which is younger, and its card is not set";
      }
      if (fault == nullptr) return;
      throw Error("object " + hexOf(object) + " of type " + hexOf(typeSlot(object)) + " refers at offset " +
                  std::to_string(addressOf(slot) - addressOf(object)) + " to " + hexOf(target) + fault);
    };
    const Type& type = *typeSlot(object);
    if (type.has(Type::kIsCollectible)) check(heap_.loaderOf(object), object);
    forEachSlot(object, type, sizeOf(object, type), [&](Ref* slot) { check(*slot, slot); });
  }

  void checkHandles() const {
    const HandleTable& handles = heap_.handles;
    for (HandleTable::Block block = 0; block < handles.blockCount(); ++block) {
      handles.forEachIn(block, [&](Ref* handle, Ref object) {
        const bool isDependent = handles.typeOf(block) == HandleType::Dependent;
        for (Ref target : {object, isDependent ? handles.extraOf(handle) : nullptr}) {
          checkRoot(target, "a handle");
          if (heap_.generationOf(target) >= handles.youngest(block)) continue;
          throw Error("handle " + hexOf(handle) + " refers to the young object " + hexOf(target) +
                      ", but counts as old");
        }
      });
    }
  }

  void checkFinalization() const {
    const auto check = [&](Ref object) { checkRoot(object, "a finalization queue"); };
    heap_.finalization.forEachReady(check);
    heap_.finalization.forEachRegistered(check);
  }

  void checkStacks() const {
    // The runtime's frames lie under the visitor, so nothing may be thrown from it. Roots outside the arena
    // can be objects on the stack.
    Ref stray = nullptr;
    forEachStackRoot(heap_.runtime, 0, true, [&](Ref* slot, std::uint32_t flags) {
      if ((flags & gcapi::kInteriorRoot) == 0 && heap_.arena.contains(*slot) && !isObject(*slot))
        stray = *slot;
    });
    checkRoot(stray, "a stack");
  }

  Heap& heap_;
  const Bitmap& marks_;
  const Type* freeType_;
  std::unordered_set<const Type*> knownTypes_;
  const Type* lastType_ = freeType_;
  Ref lastObject_ = nullptr;
};

}  // namespace

std::optional<std::string> findHeapFault(Heap& heap) {
  try {
    HeapVerifier(heap).run();
    return std::nullopt;
  } catch (const Error& fault) {
    return fault.what();
  }
}

}  // namespace gcdump::engines
