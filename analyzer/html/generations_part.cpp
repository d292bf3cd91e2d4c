#include <array>

#include "analyzer/graph/path_tree.hpp"
#include "analyzer/html/page_parts.hpp"

namespace gcdump {
namespace {

constexpr std::uint64_t kMaxCells = 700;
constexpr std::array kGenerationTitles = {"Gen 0",         "Gen 1",          "Gen 2",
                                          "Large objects", "Pinned objects", "Frozen"};

enum class Filling : std::uint8_t { Live, Garbage, Free };

/// A round size that cuts the heap into at most about kMaxCells.
std::uint64_t cellSizeFor(const std::vector<Region>& regions) {
  std::uint64_t needed = 0;
  for (const Region& region : regions) needed += (region.end - region.start) / kMaxCells;
  for (std::uint64_t power = 1000;; power *= 10) {
    for (const std::uint64_t factor : {1, 2, 5}) {
      if (factor * power >= needed) return factor * power;
    }
  }
}

/// The regions of one generation, laid end to end and cut into cells of one size.
class CellStrip {
 public:
  explicit CellStrip(std::uint64_t cellSize) : cellSize_(cellSize) {}

  void addRegion(const Snapshot& snapshot, const PathTree& paths, const Region& region) {
    ++regions_;
    next_ = region.start;
    snapshot.visitAddresses(
        snapshot.objectsIn(region.start, region.end), [&](ObjectId object, Address address) {
          addGapUpTo(address);
          const Address end = address + (snapshot.sizeOf(object) + 7) / 8 * 8;
          fillUpTo(std::min(end, region.end), paths.isLive(object) ? Filling::Live : Filling::Garbage);
        });
    addGapUpTo(region.end);
  }

  bool isEmpty() const { return cells_.empty(); }

  nlohmann::json json(std::string_view name) const {
    auto cells = nlohmann::json::array();
    for (const Cell& cell : cells_)
      cells.push_back({toHex(cell.start), cell.bytes[0], cell.bytes[1], cell.bytes[2]});
    return {{"name", name}, {"regions", regions_}, {"largestFree", largestGap_}, {"cells", std::move(cells)}};
  }

 private:
  struct Cell {
    Address start{};
    std::array<std::uint64_t, raw(Filling::Free) + 1> bytes{};
  };

  void addGapUpTo(Address end) {
    if (end <= next_) return;
    largestGap_ = std::max(largestGap_, end - next_);
    fillUpTo(end, Filling::Free);
  }

  void fillUpTo(Address end, Filling filling) {
    while (next_ < end) {
      if (room_ == 0) {
        cells_.push_back({next_});
        room_ = cellSize_;
      }
      const std::uint64_t bytes = std::min(room_, end - next_);
      cells_.back().bytes[raw(filling)] += bytes;
      room_ -= bytes;
      next_ = next_ + bytes;
    }
  }

  std::uint64_t cellSize_;
  std::vector<Cell> cells_;
  std::uint64_t room_ = 0;  ///< In the last cell.
  Address next_{};
  std::size_t regions_ = 0;
  std::uint64_t largestGap_ = 0;
};

}  // namespace

nlohmann::json generationsPart(const Heap& heap) {
  const Snapshot& snapshot = heap.snapshot();
  const std::uint64_t cellSize = cellSizeFor(snapshot.gc.regions);
  auto generations = nlohmann::json::array();
  for (std::size_t generation = 0; generation < kGenerationTitles.size(); ++generation) {
    CellStrip strip(cellSize);
    for (const Region& region : snapshot.gc.regions) {
      if (raw(region.generation) == generation) strip.addRegion(snapshot, heap.paths(), region);
    }
    // A .gcdump lists no garbage, and its addresses need not be real, so its gaps would say nothing.
    if (!strip.isEmpty() && snapshot.provenance.has(Fact::Lengths))
      generations.push_back(strip.json(kGenerationTitles[generation]));
  }
  return {{"generations", std::move(generations)}, {"cellBytes", cellSize}};
}

}  // namespace gcdump
