#include "gc/recorder/history/allocation_sampler.hpp"

#include <utility>

namespace gcdump {

void AllocationSampler::sample(gcapi::Object* object, std::size_t size, bool isLarge) {
  if (hasGivenUp_) return;
  Untyped sample{object, size, {.stack = captureManagedStack(), .isLarge = isLarge}};
  const std::lock_guard lock(mutex_);
  const std::uint64_t weight = isLarge ? size / kBytesPerWork : 1 + callsSkipped;
  work_ += weight;
  sample.birth = {now().timeMs, work_, weight};
  if (!isLarge) callsToSkip = callsSkipped = pacer_.callsToSkip();
  if (handles_) {
    if (handles_->needsSweeping()) sweepHandles();
    sample.handle = handles_->hold(object);
  }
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
  objects_.add({sample.object, &sites_.count(std::move(sample.key), sample.size, sample.birth.weight),
                sample.birth, sample.handle});
  // A site has two lists of frames. The lists of objects grow by doubling, and are copied when they are
  // filed.
  constexpr std::uint64_t kBytesPerSite = 700;
  const std::uint64_t bytes =
      sites_.sites().size() * kBytesPerSite + objects_.size() * 2 * sizeof(SampledObjects::Entry);
  if (bytes > heldBytes_) heldBytes_ = bytes;
}

void AllocationSampler::sweepHandles() {
  objects_.follow(*handles_);
  std::vector<WeakHandleId> used;
  objects_.visit([&](const SampledObjects::Entry& entry) { used.push_back(entry.handle); });
  for (const auto& waiting : untyped_) used.push_back(waiting.second.handle);
  handles_->keepOnly(used);
}

void AllocationSampler::destroyHandles() {
  if (handles_) handles_->destroyAll();
}

Moment AllocationSampler::now() const {
  return {
      static_cast<std::uint64_t>((std::chrono::steady_clock::now() - start_) / std::chrono::milliseconds(1)),
      work_};
}

void AllocationSampler::snapshotStarts(std::uint32_t sequence) {
  // A snapshot whose fork failed leaves its number to the next.
  if (std::exchange(sequence_, sequence) == sequence) snapshots_.pop_back();
  if (snapshots_.size() == kSnapshotsKept) snapshots_.pop_front();
  snapshots_.push_back(now());
  if (handles_) objects_.follow(*handles_);
}

void AllocationSampler::suspended(gcapi::Collector& collector) {
  // Taken out first, since none may be left behind when objects move.
  auto waiting = std::exchange(untyped_, {});
  if (hasGivenUp_) {
    objects_ = {};
    sites_ = {};
    heldBytes_ = 0;
    return;
  }
  objects_.distrustFiling();
  for (auto& sample : waiting) complete(std::move(sample.second));
  if (!handles_) objects_.file(collector);
}

}  // namespace gcdump
