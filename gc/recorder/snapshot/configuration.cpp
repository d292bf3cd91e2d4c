#include "gc/recorder/snapshot/configuration.hpp"

#include <algorithm>
#include <map>

#include "gc/interface/gathered.hpp"

namespace gcdump {
namespace {

std::map<std::string, std::int64_t> configurationOf(gcapi::Collector& collector) {
  using Entry = std::pair<const char*, std::int64_t>;
  Gathered<Entry> entries;
  collector.visitConfiguration(
      &entries, [](void* state, const char* name, const char*, gcapi::ConfigurationType, std::int64_t value) {
        static_cast<Gathered<Entry>*>(state)->add({name, value});
      });
  const std::vector<Entry> all = entries.take();
  return {all.begin(), all.end()};
}

}  // namespace

void readConfiguration(gcapi::Collector& collector, ProcessInfo& process) {
  auto configuration = configurationOf(collector);
  gcapi::CollectorSettings settings;
  collector.getSettings(&settings);
  process.isServerGc = configuration["ServerGC"] != 0;
  process.isConcurrentGc = configuration["ConcurrentGC"] != 0;
  process.hasRegions = true;
  process.lohThreshold = settings.lohThreshold;
  process.heapHardLimit = settings.heapHardLimit;
  process.heapCount = std::max<std::int64_t>(configuration["HeapCount"], 1);
}

}  // namespace gcdump
