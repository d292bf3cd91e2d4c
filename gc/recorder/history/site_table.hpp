// Allocations added up by type and stack, in bounded memory.
#pragma once

#include <cstdint>
#include <unordered_map>
#include <unordered_set>

#include "dumpfmt/model/history.hpp"
#include "gc/recorder/history/call_stack.hpp"
#include "gc/recorder/history/landmark.hpp"

namespace gcdump {

struct SiteKey {
  TypeLandmark type;
  CallStack stack;
  bool isLarge = false;

  bool operator==(const SiteKey&) const = default;
  struct Hash {
    std::size_t operator()(const SiteKey& key) const;
  };
};

struct SiteTally {
  std::uint64_t count = 0;
  std::uint64_t bytes = 0;
  std::uint64_t smallestSize = 0;
  std::uint64_t largestSize = 0;
  std::uint64_t weight = 0;
  std::vector<std::uint64_t> calls;  ///< See callsBefore.
};

/// For a SiteTally or an AllocationSite.
template <class Tally>
void addTally(Tally& sum, const SiteTally& part) {
  sum.smallestSize = sum.count == 0 ? part.smallestSize : std::min(sum.smallestSize, part.smallestSize);
  sum.largestSize = std::max(sum.largestSize, part.largestSize);
  sum.count += part.count;
  sum.bytes += part.bytes;
  sum.weight += part.weight;
}

class SiteTable {
 public:
  using Sites = std::unordered_map<SiteKey, SiteTally, SiteKey::Hash>;
  using Site = Sites::value_type;

  /// How many sites may be added between two prunings, and how many LOH sites outlast their objects.
  static constexpr std::size_t kAllowance = 8192;
  static constexpr std::size_t kPlacesKept = 2048;

  /// The site stays where it is until a pruning finds it unused.
  const Site& count(SiteKey key, std::uint64_t size, std::uint64_t weight = 1);

  bool needsPruning() const { return sites_.size() >= pruneAt_; }
  /// Adds up the unused sites of samples by place, of which the heaviest stay. Of unused LOH sites the
  /// heaviest stay, and the others are added to one without type or stack, so that the totals remain right.
  void prune(const std::unordered_set<const Site*>& used);

  const Sites& sites() const { return sites_; }

 private:
  void foldIdleSamples(const std::unordered_set<const Site*>& used);

  Sites sites_;
  std::size_t pruneAt_ = kAllowance;
};

}  // namespace gcdump
