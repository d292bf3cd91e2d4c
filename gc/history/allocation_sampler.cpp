#include "gc/history/allocation_sampler.hpp"

#include <utility>

namespace gcdump {

void AllocationSampler::sample(gcapi::Object* object, std::size_t size, bool isLarge) {
  Untyped sample{object, size, {.stack = captureManagedStack(), .isLarge = isLarge}};
  const std::lock_guard lock(mutex_);
  if (!isLarge) callsToSkip = pacer_.callsToSkip();
  std::swap(sample, untyped_[std::this_thread::get_id()]);
  if (sample.object != nullptr) complete(std::move(sample));
}

void AllocationSampler::complete(Untyped sample) {
  sample.key.type = TypeLandmark::of(sample.object);
  if (sample.key.type.isNull()) return;
  if (sites_.needsPruning()) {
    std::unordered_set<const SiteTable::Site*> used;
    objects_.visit([&](const SampledObjects::Entry& entry) { used.insert(entry.site); });
    sites_.prune(used);
  }
  objects_.add({sample.object, &sites_.count(std::move(sample.key), sample.size)});
}

void AllocationSampler::suspended(gcapi::Collector& collector) {
  // Taken out first, since none may be left behind when objects move.
  auto waiting = std::exchange(untyped_, {});
  objects_.distrustFiling();
  for (auto& sample : waiting) complete(std::move(sample.second));
  objects_.file(collector);
}

}  // namespace gcdump
