#include "gc/history/site_table.hpp"

#include <algorithm>

#include "dumpfmt/base/checksum.hpp"

namespace gcdump {

std::size_t SiteKey::Hash::operator()(const SiteKey& key) const {
  return checksum(std::as_bytes(std::span(key.stack)), key.type.digest);
}

const SiteTable::Site& SiteTable::count(SiteKey key, std::uint64_t size, std::uint64_t weight) {
  auto site = sites_.find(key);
  if (site == sites_.end()) {
    SiteTally tally{.calls = callsBefore(key.stack)};
    site = sites_.emplace(std::move(key), std::move(tally)).first;
  }
  addTally(site->second,
           {.count = 1, .bytes = size, .smallestSize = size, .largestSize = size, .weight = weight});
  return *site;
}

void SiteTable::prune(const std::unordered_set<const Site*>& used) {
  std::erase_if(sites_, [&](const Site& site) { return !site.first.isLarge && !used.contains(&site); });

  std::vector<const Site*> idle;
  for (const Site& site : sites_) {
    if (!used.contains(&site) && !site.first.type.isNull()) idle.push_back(&site);
  }
  std::ranges::sort(idle, std::greater(), [](const Site* site) { return site->second.bytes; });
  for (std::size_t index = kAllowance; index < idle.size(); ++index) {
    addTally(sites_[{.isLarge = true}], idle[index]->second);
    sites_.erase(sites_.find(idle[index]->first));
  }
  pruneAt_ = sites_.size() + kAllowance;
}

}  // namespace gcdump
