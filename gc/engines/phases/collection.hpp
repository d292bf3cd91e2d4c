// One collection with the program stopped: the phases in their order.
#pragma once

#include "gc/engines/phases/compactor.hpp"
#include "gc/engines/phases/reachability.hpp"
#include "gc/engines/phases/survivor_report.hpp"
#include "gc/engines/phases/tracer.hpp"

namespace gcdump::engines {

struct CollectionPlan {
  unsigned generation = 0;
  /// For gen0 and gen1. Where nearly everything survives, it is cheaper to promote the regions as they are.
  std::array<bool, 2> evacuates{true, true};
  bool forcesCompaction = false;  ///< Otherwise gen2 is compacted only if that frees a good part of it.
  bool compactsLarge = false;
  bool movesEverything = false;  ///< And poisons the old copies.
};

struct CollectionOutcome {
  unsigned generation = 0;
  std::array<std::size_t, kOldest + 1> condemnedBytes{};
  std::array<std::size_t, kOldest + 1> survivedBytes{};
  std::size_t copiedBytes = 0;
  std::size_t cardReferencesToGen1 = 0;
  std::size_t pinnedCount = 0;
  bool isCompacting = false;
  std::vector<Region*> withSurvivors;
};

class Collection {
 public:
  /// The runtime must be suspended, and the threads' slices closed.
  Collection(Heap& heap, Tracer& tracer, WorkerGang& gang, const CollectionPlan& plan);

  CollectionOutcome run();

 private:
  bool isFull() const { return plan_.generation == kOldest; }
  template <class Visit>
  void forEachCondemned(Visit&& visit) const;
  template <class Visit>
  void forEachLargeRegion(Visit&& visit) const;

  void condemn();
  void chooseEvacuation();
  void trace();
  void planCompaction();
  void reportSurvivors();
  void listSurvivors(SurvivorRanges& ranges);
  void relocate();
  void reclaim();

  Heap& heap_;
  Tracer& tracer_;
  CollectionPlan plan_;
  Reachability reachability_;
  Compactor compactor_;
  std::array<std::vector<Region*>, kOldest + 1> condemned_;
  bool movesLarge_ = false;
  CollectionOutcome outcome_;
  std::size_t workerCount_;
};

}  // namespace gcdump::engines
