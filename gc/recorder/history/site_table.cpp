#include "gc/recorder/history/site_table.hpp"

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

void SiteTable::foldIdleSamples(const std::unordered_set<const Site*>& used) {
  Sites places;
  std::erase_if(sites_, [&](const Site& site) {
    if (site.first.isLarge || used.contains(&site)) return false;
    const auto depth = std::min(std::ssize(site.first.stack), kFramesOfPlace);
    SiteTally& sum = places[{site.first.type, {site.first.stack.begin(), site.first.stack.begin() + depth}}];
    sum.calls.assign(site.second.calls.begin(), site.second.calls.begin() + depth);
    addTally(sum, site.second);
    return true;
  });
  std::vector<const Site*> heaviest;
  for (const Site& place : places) heaviest.push_back(&place);
  std::ranges::sort(heaviest, std::greater(), [](const Site* place) { return place->second.weight; });
  for (const Site* place : std::span(heaviest).first(std::min(heaviest.size(), kPlacesKept))) {
    const auto [site, isNew] = sites_.insert(*place);
    if (!isNew) addTally(site->second, place->second);
  }
}

void SiteTable::prune(const std::unordered_set<const Site*>& used) {
  foldIdleSamples(used);

  std::vector<const Site*> idle;
  for (const Site& site : sites_) {
    if (site.first.isLarge && !used.contains(&site) && !site.first.type.isNull()) idle.push_back(&site);
  }
  std::ranges::sort(idle, std::greater(), [](const Site* site) { return site->second.bytes; });
  for (std::size_t index = kAllowance; index < idle.size(); ++index) {
    addTally(sites_[{.isLarge = true}], idle[index]->second);
    sites_.erase(sites_.find(idle[index]->first));
  }
  pruneAt_ = sites_.size() + kAllowance;
}

}  // namespace gcdump
