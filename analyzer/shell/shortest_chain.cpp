#include "analyzer/shell/shortest_chain.hpp"

#include "analyzer/graph/referrers.hpp"

namespace gcdump {
namespace {

/// A breadth-first search along references, or against them, one level at a time.
class SearchSide {
 public:
  SearchSide(const Column<std::uint32_t>& firstEdge, const Column<ObjectId>& neighbours, ObjectId start)
      : firstEdge_(firstEdge), neighbours_(neighbours), seen_(firstEdge.size()) {
    reach(start, 0);
  }

  /// The edges that the next level has to follow.
  std::uint64_t work() const { return work_; }

  /// Returns the first object reached that the other side has reached too, or kNone.
  ObjectId expand(const SearchSide& other) {
    work_ = 0;
    for (const std::size_t end = visits_.size(); next_ < end; ++next_) {
      const std::size_t object = raw(visits_[next_].object);
      for (std::size_t edge = firstEdge_[object]; edge < firstEdge_[object + 1]; ++edge) {
        const ObjectId neighbour = neighbours_[edge];
        if (seen_.contains(neighbour)) continue;
        reach(neighbour, next_);
        if (other.seen_.contains(neighbour)) return neighbour;
      }
    }
    return kNone<ObjectId>;
  }

  /// From an object that was reached, back to the start.
  std::vector<ObjectId> wayBack(ObjectId object) const {
    std::size_t visit = visits_.size() - 1;
    while (visits_[visit].object != object) --visit;
    std::vector<ObjectId> chain = {object};
    while (visit != 0) {
      visit = visits_[visit].from;
      chain.push_back(visits_[visit].object);
    }
    return chain;
  }

 private:
  struct Visit {
    ObjectId object;
    std::uint32_t from;
  };

  void reach(ObjectId object, std::size_t from) {
    seen_.insert(object);
    visits_.add({object, static_cast<std::uint32_t>(from)});
    work_ += firstEdge_[raw(object) + 1] - firstEdge_[raw(object)];
  }

  const Column<std::uint32_t>& firstEdge_;
  const Column<ObjectId>& neighbours_;
  BitSet<ObjectId> seen_;
  Column<Visit> visits_;
  std::size_t next_ = 0;
  std::uint64_t work_ = 0;
};

}  // namespace

// Searching from both ends, the cheaper one first, visits little of a large heap.
std::vector<ObjectId> shortestChain(const Heap& heap, ObjectId source, ObjectId target) {
  if (source == target) return {source};
  const ObjectTable& objects = heap.snapshot().objects;
  const Referrers& referrers = heap.referrers();
  SearchSide forward(objects.firstReference, objects.targets, source);
  SearchSide backward(referrers.firstSource, referrers.sources, target);
  while (forward.work() > 0 && backward.work() > 0) {
    const ObjectId meeting =
        forward.work() < backward.work() ? forward.expand(backward) : backward.expand(forward);
    if (!isSome(meeting)) continue;
    std::vector<ObjectId> chain = forward.wayBack(meeting);
    std::ranges::reverse(chain);
    const std::vector<ObjectId> rest = backward.wayBack(meeting);
    chain.insert(chain.end(), rest.begin() + 1, rest.end());
    return chain;
  }
  return {};
}

}  // namespace gcdump
