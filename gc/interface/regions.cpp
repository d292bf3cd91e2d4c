#include "gc/interface/regions.hpp"

#include <algorithm>

#include "gc/interface/engine.hpp"
#include "gc/interface/gathered.hpp"

namespace gcdump {

std::vector<Region> regionsOf(gcapi::Collector& collector, RegionEnd end) {
  struct State {
    RegionEnd end;
    Gathered<Region> regions;
  } state{end};
  collector.describeRegions(
      [](void* opaque, int generation, std::byte* start, std::byte* allocated, std::byte* reserved) {
        auto& self = *static_cast<State*>(opaque);
        std::byte* last = self.end == RegionEnd::Allocated ? allocated : std::max(allocated, reserved);
        // Generation numbers its first five as the collector does.
        self.regions.add({toAddress(start), toAddress(last), static_cast<Generation>(generation)});
      },
      &state);
  return state.regions.take();
}

}  // namespace gcdump
