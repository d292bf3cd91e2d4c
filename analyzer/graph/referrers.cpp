#include "analyzer/graph/referrers.hpp"

#include <numeric>

#include "analyzer/graph/cached_index.hpp"

namespace gcdump {

Referrers Referrers::build(const Heap& heap) {
  constexpr std::size_t kAhead = 32;
  const ObjectTable& objects = heap.snapshot().objects;
  const Column<ObjectId>& targets = objects.targets;
  Referrers referrers{Column<std::uint32_t>(objects.size() + 1), Column<ObjectId>(targets.size())};
  Column<std::uint32_t>& first = referrers.firstSource;
  for (const ObjectId target : targets) ++first[raw(target)];
  std::partial_sum(first.begin(), first.end(), first.begin());

  // Filling each list from its end leaves `first` at its start.
  for (std::size_t source = objects.size(); source-- > 0;) {
    for (std::size_t index = objects.firstReference[source + 1]; index-- > objects.firstReference[source];) {
      if (index >= kAhead) __builtin_prefetch(&first[raw(targets[index - kAhead])]);
      referrers.sources[--first[raw(targets[index])]] = makeId<ObjectId>(source);
    }
  }
  return referrers;
}

const Referrers& Heap::referrers() const {
  return cachedIndex<Referrers>(*this, "referrers", "Indexing referrers");
}

}  // namespace gcdump
