// One thread's part in a trace: it follows references, and copies or marks what it finds.
#pragma once

#include "gc/engines/heap/heap.hpp"
#include "gc/engines/heap/survivor_buffer.hpp"
#include "gc/engines/phases/work_pool.hpp"

namespace gcdump::engines {

/// An object that was copied has its new address, plus one, in place of its type.
inline Ref copyOf(const Type* typeOrCopy) {
  return (addressOf(typeOrCopy) & 1) != 0 ? reinterpret_cast<Ref>(addressOf(typeOrCopy) - 1) : nullptr;
}

/// What a trace found. A Tracer adds up its workers' parts.
struct TraceTally {
  std::size_t copiedBytes = 0;
  std::size_t cardReferencesToGen1 = 0;  ///< Those that a gen0 collection passed for nothing.
  std::vector<Region*> filled;           ///< The regions that got copies.
};

class alignas(64) TraceWorker {
 public:
  TraceWorker(Heap& heap, WorkPool& pool);

  void begin();
  /// Whether other workers are tracing too.
  void setShared(bool isShared) { isShared_ = isShared; }

  /// Returns where the object is from now on.
  Ref keep(Ref object);
  /// Takes up the references from a region's dirty cards, and leaves set only the cards that still matter.
  void scanCards(std::size_t region);
  /// Returns false if work remains after that many references.
  bool drain(std::size_t budget = SIZE_MAX);
  /// Waits for other workers' surplus. Returns false when there will be none.
  bool refill() { return pool_.await(work_); }

  void finish(TraceTally& tally);
  /// The bytes that this worker marked or copied in a condemned region. Resets them.
  std::size_t takeMarkedBytes(std::size_t region) { return std::exchange(regionBytes_[region].marked, 0); }
  std::size_t takeCopiedBytes(std::size_t region) { return std::exchange(regionBytes_[region].copied, 0); }
  /// The old addresses of the objects that this worker copied.
  const std::vector<Ref>& copied() const { return copied_; }

 private:
  struct RegionBytes {
    std::uint32_t marked = 0;
    std::uint32_t copied = 0;
  };

  std::size_t offsetOf(const void* address) const { return addressOf(address) - base_; }
  Ref reach(Ref object);
  Ref copy(Ref object, unsigned generation);
  void scan(Ref object, const Type& type, std::size_t size, unsigned generation);
  void visit(Ref* slot, unsigned holderGeneration);
  void visitLoader(Ref object, unsigned holderGeneration);
  bool takeOtherWork();

  Heap& heap_;
  WorkPool& pool_;
  std::uintptr_t base_;
  std::size_t size_;
  std::size_t smallSize_;
  const RegionState* states_;
  bool isShared_ = false;

  Work work_;
  std::vector<Ref> loaders_;
  std::array<SurvivorBuffer, 2> buffers_;  ///< For gen1 and gen2.
  std::vector<RegionBytes> regionBytes_;
  std::vector<Ref> copied_;
  std::size_t cardReferencesToGen1_ = 0;
};

}  // namespace gcdump::engines
