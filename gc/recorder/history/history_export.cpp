#include "gc/recorder/history/history_export.hpp"

#include <map>
#include <tuple>

#include "dumpfmt/native/native_capture.hpp"
#include "gc/interface/engine.hpp"
#include "gc/recorder/native/malloc_sampler.hpp"

namespace gcdump {

TypeId HistoryExport::typeOf(const TypeLandmark& type) {
  return type.stillStands() ? capture_.typeOf(type.methodTable) : kNone<TypeId>;
}

FrameId HistoryExport::frameAt(Address returnAddress, std::uint64_t call) {
  const auto [present, isNew] = presentCalls_.try_emplace(returnAddress);
  if (isNew) present->second = callsBefore({&returnAddress, 1}).front();
  if (call == 0 || call == present->second) return capture_.frameAt(returnAddress);
  // Unloaded code stays in the stack without a name, or its caller would get the blame.
  if (!isSome(unloadedFrame_)) unloadedFrame_ = snapshot_.history.frames.add({});
  return unloadedFrame_;
}

std::vector<FrameId> HistoryExport::framesOf(std::span<const Address> stack,
                                             std::span<const std::uint64_t> calls) {
  std::vector<FrameId> frames;
  for (std::size_t depth = 0; depth < stack.size(); ++depth) {
    const FrameId frame = frameAt(stack[depth], calls[depth]);
    if (isSome(frame)) frames.push_back(frame);
  }
  return frames;
}

void HistoryExport::add(const AllocationSampler& sampler, bool keepsSmall) {
  if (sampler.hasGivenUp()) {
    snapshot_.provenance.warnings.emplace_back(
        "The recorder stopped noting where objects are allocated, because memory was short.");
    return;
  }
  History& history = snapshot_.history;
  // A method that is compiled again has new addresses, but is the same site.
  std::map<std::tuple<TypeId, bool, std::vector<FrameId>>, SiteId> bySource;
  std::unordered_map<const SiteTable::Site*, SiteId> ids;
  for (const SiteTable::Site& site : sampler.sites().sites()) {
    if (!keepsSmall && !site.first.isLarge) continue;
    const AllocationSite named{typeOf(site.first.type), framesOf(site.first.stack, site.second.calls),
                               site.first.isLarge};
    if (!named.isLarge && (!isSome(named.type) || named.frames.empty())) continue;
    const auto [known, isNew] = bySource.try_emplace({named.type, named.isLarge, named.frames});
    if (isNew) known->second = history.sites.add(named);
    addTally(history.sites[known->second], site.second);
    ids[&site] = known->second;
  }

  std::vector<std::pair<ObjectId, const SampledObjects::Entry*>> samples;
  samples.reserve(sampler.objects().size());
  sampler.objects().visit([&](const SampledObjects::Entry& entry) {
    const ObjectId object = capture_.objectAt(toAddress(entry.object));
    if (isSome(object) && ids.contains(entry.site)) samples.emplace_back(object, &entry);
  });
  std::ranges::sort(samples);
  history.births.reserve(samples.size());
  for (const auto& [object, sample] : samples) {
    history.objectSites.add(object, ids[sample->site]);
    history.births.push_back(sample->birth);
  }
  history.snapshots.assign(sampler.snapshots().begin(), sampler.snapshots().end());
  snapshot_.provenance.provide({Fact::Allocations, Fact::Ages});
}

void HistoryExport::addMallocSamples(const native::NativeCapture& native) {
  if (MallocSampler::hasGivenUp())
    snapshot_.provenance.warnings.emplace_back(
        "The recorder stopped sampling malloc, because memory was short.");
  const SampleTable* table = MallocSampler::samples();
  if (table == nullptr || !snapshot_.provenance.has(Fact::Malloc)) return;
  std::vector<MallocSample>& samples = snapshot_.native.samples;
  table->visit([&](Address address, const NativeAllocation& sample) {
    // Code that is not hooked may have freed it.
    const auto holder = native.holderOf(address, sample.size);
    if (!holder) return;
    samples.push_back({framesOf(std::span(sample.stack).first(sample.depth), sample.calls), sample.size,
                       sample.weight, sample.moment.timeMs, sample.moment.work, holder->reach,
                       holder->object});
  });
  std::ranges::sort(samples, {},
                    [](const MallocSample& sample) { return std::pair(sample.timeMs, sample.work); });
  snapshot_.provenance.provide({Fact::MallocSamples});
}

void HistoryExport::add(const FinalizationCounter& counter) {
  std::map<TypeId, FinalizationCount> byType;
  for (const FinalizationCounter::Counts& counts : counter.counts()) {
    const TypeId type = typeOf(counts.type);
    if (!isSome(type)) continue;
    FinalizationCount& sum = byType[type];
    sum = {type, sum.allocated + counts.allocated, sum.finalized + counts.finalized};
  }
  for (const auto& entry : byType) snapshot_.history.finalizations.push_back(entry.second);
}

void HistoryExport::add(const IdentityTracker& tracker) {
  if (tracker.hasGivenUp()) {
    snapshot_.provenance.warnings.emplace_back(
        "The recorder stopped following objects from dump to dump, because that took too much memory.");
    return;
  }
  snapshot_.history.survivors = tracker.survivors();
  // Marks linger over free space.
  std::erase_if(snapshot_.history.survivors,
                [&](const SurvivorRange& range) { return !capture_.hasObjectIn(range.start, endOf(range)); });
  snapshot_.provenance.provide({Fact::Identity});
}

}  // namespace gcdump
