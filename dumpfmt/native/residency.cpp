#include "dumpfmt/native/residency.hpp"

#include "dumpfmt/native/page_map.hpp"
#include "dumpfmt/os/procfs.hpp"

namespace gcdump::native {

std::optional<Residency> Residency::ofThisProcess() {
  const PageMap map;
  if (!map.isOpen()) return std::nullopt;
  const std::uint64_t before = ProcessView().residentBytes();
  const std::vector<Mapping> mappings = ProcessView().mappings();
  // Asking takes time for absent pages too, and a sanitizer or a database may map terabytes.
  const std::uint64_t largest = (std::uint64_t{64} << 30) + 16 * before;
  const auto read = [&](PageMap::Pages pages) {
    Residency residency;
    for (const Mapping& mapping : mappings) {
      if (mapping.permissions.starts_with("---") || mapping.end - mapping.start > largest) continue;
      map.visit({Address{mapping.start}, Address{mapping.end}}, pages,
                [&](Extent run) { residency.add(run); });
    }
    return residency;
  };
  Residency residency = read(PageMap::Pages::Present);
  // The program runs meanwhile, and what it takes or gives back is not to seem unexplained.
  const std::uint64_t after = ProcessView().residentBytes();
  // A page that has only been read is the kernel's page of zeros: present, but no part of the process.
  if (const std::uint64_t most = std::max(before, after); residency.counted_ > most + most / 200)
    residency = read(PageMap::Pages::Unshared);
  residency.reported_ = std::min(before, after);
  return residency;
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
