#include "gc/recorder/history/sampled_objects.hpp"

namespace gcdump {

std::size_t SampledObjects::size() const {
  std::size_t size = 0;
  for (const auto& list : lists_) size += list.size();
  return size;
}

void SampledObjects::add(Entry entry) {
  if (size() >= thinAt_) thin();
  lists_[0].push_back(entry);
}

void SampledObjects::thin() {
  bool goes = false;
  for (auto& list : lists_) {
    std::erase_if(list, [&](const Entry& entry) { return !entry.site->first.isLarge && (goes = !goes); });
    for (Entry& entry : list) entry.birth.weight *= entry.site->first.isLarge ? 1 : 2;
  }
  thinAt_ = size() + kAllowance;
}

void SampledObjects::follow(const WeakHandles& handles) noexcept {
  for (Entry& entry : lists_[0]) entry.object = handles.targetOf(entry.handle);
  std::erase_if(lists_[0], [](const Entry& entry) { return entry.object == nullptr; });
}

void SampledObjects::file(gcapi::Collector& collector) {
  std::vector<Entry> stale;
  for (std::size_t list = 0; list < staleLists_; ++list) {
    stale.insert(stale.end(), lists_[list].begin(), lists_[list].end());
  }
  for (std::size_t list = 0; list < staleLists_; ++list) lists_[list].clear();
  for (const Entry& entry : stale) {
    lists_[std::min<unsigned>(collector.generationOf(entry.object), gcapi::kMaxGeneration)].push_back(entry);
  }
  staleLists_ = 1;
  isFiled_ = true;
}

}  // namespace gcdump
