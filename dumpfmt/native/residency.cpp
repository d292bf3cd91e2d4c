#include "dumpfmt/native/residency.hpp"

#include "dumpfmt/control/procfs.hpp"
#include "dumpfmt/native/page_map.hpp"

namespace gcdump::native {

std::optional<Residency> Residency::ofThisProcess() {
  const PageMap map;
  if (!map.isOpen()) return std::nullopt;
  const std::vector<Mapping> mappings = ProcessView().mappings();
  // Asking takes time for absent pages too, and a sanitizer or a database may map terabytes.
  const std::uint64_t largest = (std::uint64_t{64} << 30) + 16 * ProcessView().residentBytes();
  const auto read = [&](PageMap::Pages pages) {
    Residency residency;
    for (const Mapping& mapping : mappings) {
      if (mapping.permissions.starts_with("---") || mapping.end - mapping.start > largest) continue;
      map.visit({Address{mapping.start}, Address{mapping.end}}, pages,
                [&](Extent run) { residency.add(run); });
    }
    residency.reported_ = ProcessView().residentBytes();
    return residency;
  };
  Residency present = read(PageMap::Pages::Present);
  // A page that has only been read is the kernel's page of zeros: present, but no part of the process.
  const bool hasFewZeroPages = present.counted_ <= present.reported_ + present.reported_ / 200;
  if (hasFewZeroPages) return present;
  return read(PageMap::Pages::Unshared);
}

void Residency::add(Extent resident) {
  if (!runs_.empty()) resident.start = std::max(resident.start, runs_.back().end);
  if (resident.isEmpty()) return;
  if (runs_.empty() || runs_.back().end != resident.start) runs_.push_back({resident, counted_});
  runs_.back().end = resident.end;
  counted_ += resident.size();
}

std::uint64_t Residency::bytesBelow(Address address) const {
  const auto run = std::ranges::upper_bound(runs_, address, {}, &Run::end);
  return run == runs_.end() ? counted_ : run->bytesBelow + Extent{run->start, address}.size();
}

}  // namespace gcdump::native
