// Semi-NCA (Georgiadis, Tarjan and Werneck, "Finding Dominators in Practice"), arranged for a heap:
//
// - An object with one referrer is dominated by it. Only the others, and what leads to them, are searched.
// - Only the depth-first search waits for memory. The other steps stream, or know their addresses ahead.
// - There are no predecessor lists. References are sorted by target one cache-sized bucket at a time.
#include "analyzer/graph/immediate_dominators.hpp"

#include <numeric>

#include "dumpfmt/base/parallel.hpp"

namespace gcdump {
namespace {

/// A position in depth-first order. 0 stands for all the roots together.
enum class Vertex : std::uint32_t {};
constexpr Vertex kTop{0};
constexpr int kBucketBits = 15;
constexpr std::size_t kLookAhead = 12;

class SemiNca {
 public:
  SemiNca(const ObjectTable& objects, const PathTree& paths) : objects_(objects), paths_(paths) {}

  Column<ObjectId, ObjectId> run() {
    findMerges();
    searchDepthFirst(findRelevant());
    collectEdges();
    computeSemidominators();
    computeDominators();
    return dominatorsByObject();
  }

 private:
  struct Edge {
    Vertex source;
    Vertex target;
  };
  struct ForestNode {
    Vertex ancestor;
    Vertex lowestSemi;  ///< On the way from this vertex up to, but without, `ancestor`.
  };

  /// A rooted object has no dominator whoever else refers to it, so it is no merge.
  void findMerges() {
    merges_.words.append(paths_.shared.words.span());
    for (const ObjectId object : paths_.roots.objects) merges_.erase(object);
  }

  /// The merges, their referrers, and the only way to each of those.
  BitSet<ObjectId> findRelevant() const {
    BitSet<ObjectId> relevant(objects_.size());
    parallelSlices(objects_.size(), [&](std::size_t first, std::size_t last) {
      for (const ObjectId object : IdRange<ObjectId>{first, last}) {
        bool matters = merges_.contains(object);
        for (const ObjectId target : objects_.targetsOf(object)) matters |= merges_.contains(target);
        if (matters && paths_.isLive(object)) relevant.insert(object);
      }
    });
    for (const ObjectId object : objects_.ids()) {
      if (!relevant.contains(object) || merges_.contains(object)) continue;
      for (ObjectId above = paths_.parents[object]; relevant.insert(above);) above = paths_.parents[above];
    }
    return relevant;
  }

  Vertex addVertex(ObjectId object, Vertex parent) {
    vertexObjects_.add(object);
    parents_.add(parent);
    return makeId<Vertex>(parents_.size() - 1);
  }

  void searchDepthFirst(BitSet<ObjectId> unvisited) {
    struct Pending {
      ObjectId object;
      Vertex parent;
    };
    std::vector<ObjectId> starts;
    for (const ObjectId object : paths_.roots.objects) {
      if (unvisited.contains(object)) starts.push_back(object);
      unvisited.erase(object);
    }
    vertexObjects_.reserve(objects_.size() + 1);
    parents_.reserve(objects_.size() + 1);
    addVertex(kNone<ObjectId>, kTop);

    Column<Pending> stack;
    for (const ObjectId start : starts) {
      unvisited.insert(start);
      stack.add({start, kTop});
      while (!stack.empty()) {
        const Pending next = stack.back();
        stack.removeLast();
        if (!unvisited.contains(next.object)) continue;
        unvisited.erase(next.object);
        const Vertex vertex = addVertex(next.object, next.parent);
        for (const ObjectId target : objects_.targetsOf(next.object)) {
          if (!unvisited.contains(target)) continue;
          __builtin_prefetch(&objects_.firstReference[raw(target)]);
          stack.add({target, vertex});
        }
      }
    }
  }

  /// A reference from an earlier vertex bounds its target's semidominator at once. The others wait in
  /// buckets.
  void collectEdges() {
    Column<Vertex, ObjectId> vertices(objects_.size());
    parallelSlices(parents_.size() - 1, [&](std::size_t first, std::size_t last) {
      for (const Vertex vertex : IdRange<Vertex>{first + 1, last + 1})
        vertices[vertexObjects_[vertex]] = vertex;
    });
    semis_.append(parents_.span());
    buckets_.resize((parents_.size() >> kBucketBits) + 1);

    constexpr std::size_t kBatch = 4096;
    std::vector<Edge> batch;
    const auto flush = [&] {
      for (Edge& edge : batch) edge.target = vertices[ObjectId{raw(edge.target)}];
      for (const Edge& edge : batch) __builtin_prefetch(&semis_[edge.target]);
      for (const Edge& edge : batch) {
        if (edge.source > edge.target) {
          buckets_[raw(edge.target) >> kBucketBits].add(edge);
        } else {
          semis_[edge.target] = std::min(semis_[edge.target], edge.source);
        }
      }
      batch.clear();
    };
    for (const ObjectId object : objects_.ids()) {
      const Vertex source = vertices[object];
      if (source == kTop) continue;
      for (const ObjectId target : objects_.targetsOf(object)) {
        if (!merges_.contains(target)) continue;
        batch.push_back({source, Vertex{raw(target)}});
        if (batch.size() == kBatch) flush();
      }
    }
    flush();
  }

  /// The lowest semidominator among the ancestors of `vertex` that come after `current`. Shortens the way
  /// there.
  Vertex evaluate(Vertex vertex, Vertex current) {
    Vertex top = vertex;
    for (; forest_[top].ancestor > current; top = forest_[top].ancestor) climbed_.push_back(top);
    ForestNode above = forest_[top];
    for (; !climbed_.empty(); climbed_.pop_back()) {
      ForestNode& node = forest_[climbed_.back()];
      above.lowestSemi = std::min(above.lowestSemi, node.lowestSemi);
      node = above;
    }
    return above.lowestSemi;
  }

  /// Descending by target.
  static void sortBucket(const Column<Edge>& bucket, std::vector<Edge>& sorted) {
    constexpr std::uint32_t kMask = (1U << kBucketBits) - 1;
    std::vector<std::uint32_t> ends(kMask + 1);
    for (const Edge& edge : bucket) ++ends[~raw(edge.target) & kMask];
    std::partial_sum(ends.begin(), ends.end(), ends.begin());
    sorted.resize(bucket.size());
    for (const Edge& edge : bucket) sorted[--ends[~raw(edge.target) & kMask]] = edge;
  }

  void computeSemidominators() {
    forest_ = Column<ForestNode, Vertex>(parents_.size());
    std::vector<Edge> edges;
    std::size_t end = parents_.size();
    for (; !buckets_.empty(); buckets_.pop_back()) {
      sortBucket(buckets_.back(), edges);
      std::size_t next = 0;
      for (const std::size_t start = (buckets_.size() - 1) << kBucketBits; end > start; --end) {
        const auto vertex = makeId<Vertex>(end - 1);
        Vertex semi = semis_[vertex];
        for (; next < edges.size() && edges[next].target == vertex; ++next) {
          if (next + 2 * kLookAhead < edges.size()) {
            __builtin_prefetch(&forest_[edges[next + 2 * kLookAhead].source]);
            __builtin_prefetch(&forest_[forest_[edges[next + kLookAhead].source].ancestor]);
          }
          semi = std::min(semi, evaluate(edges[next].source, vertex));
        }
        semis_[vertex] = semi;
        forest_[vertex] = {parents_[vertex], semi};
      }
    }
    forest_ = {};
  }

  /// Turns `parents_` into dominators. That of a vertex is the first dominator of its parent, or the parent
  /// itself, that does not come after its semidominator. A plain climb is quadratic on a long list whose
  /// items are also in an array, so each vertex has a skew-binary jump pointer as well.
  void computeDominators() {
    struct Shortcut {
      Vertex jump;
      std::uint32_t depth;
    };
    Column<Shortcut, Vertex> shortcuts(parents_.size());
    for (const Vertex vertex : IdRange<Vertex>{1, parents_.size()}) {
      Vertex dominator = parents_[vertex];
      while (dominator > semis_[vertex]) {
        const Vertex jump = shortcuts[dominator].jump;
        dominator = jump > semis_[vertex] ? jump : parents_[dominator];
      }
      parents_[vertex] = dominator;
      const Shortcut near = shortcuts[dominator];
      const Shortcut far = shortcuts[near.jump];
      const bool isBalanced = near.depth - far.depth == far.depth - shortcuts[far.jump].depth;
      shortcuts[vertex] = {isBalanced ? far.jump : dominator, near.depth + 1};
    }
    semis_ = {};
  }

  Column<ObjectId, ObjectId> dominatorsByObject() const {
    Column<ObjectId, ObjectId> dominators(objects_.size());
    parallelSlices(objects_.size(), [&](std::size_t first, std::size_t last) {
      for (const ObjectId object : IdRange<ObjectId>{first, last}) {
        dominators[object] = paths_.isLive(object) ? paths_.parents[object] : kNone<ObjectId>;
      }
    });
    parallelSlices(parents_.size() - 1, [&](std::size_t first, std::size_t last) {
      for (const Vertex vertex : IdRange<Vertex>{first + 1, last + 1}) {
        const ObjectId object = vertexObjects_[vertex];
        if (merges_.contains(object)) dominators[object] = vertexObjects_[parents_[vertex]];
      }
    });
    for (const ObjectId object : paths_.roots.objects) dominators[object] = kNone<ObjectId>;
    return dominators;
  }

  const ObjectTable& objects_;
  const PathTree& paths_;
  BitSet<ObjectId> merges_;
  Column<ObjectId, Vertex> vertexObjects_;
  Column<Vertex, Vertex> parents_;
  Column<Vertex, Vertex> semis_;
  std::vector<Column<Edge>> buckets_;
  Column<ForestNode, Vertex> forest_;
  std::vector<Vertex> climbed_;
};

}  // namespace

Column<ObjectId, ObjectId> immediateDominators(const ObjectTable& objects, const PathTree& paths) {
  return SemiNca(objects, paths).run();
}

}  // namespace gcdump
