// Many copies of equal texts. A dump knows which strings are equal, and not what they say.
#include <fmt/core.h>

#include "analyzer/rules/rule.hpp"
#include "analyzer/text/figures.hpp"

namespace gcdump {
namespace {

constexpr std::uint64_t kMinDuplicateBytes = 1'000'000;
constexpr std::uint64_t kMinDuplicateShareOfHeap = 50;
constexpr std::size_t kCopiesToTrace = 10'000;

struct Copies {
  std::vector<ObjectId> strings;  ///< The live ones, but for the first of each text.
  std::uint64_t bytes = 0;
};

Copies findCopies(const Inquiry& inquiry) {
  const SparseColumn<std::uint32_t>& groups = inquiry.snapshot.details.stringGroups;
  const PathTree& paths = inquiry.heap.paths();
  BitSet<std::uint32_t> seen(groups.size());
  Copies copies;
  for (std::size_t index = 0; index < groups.size(); ++index) {
    const ObjectId text = groups.objects[index];
    if (!paths.isLive(text) || groups.values[index] >= groups.size() || seen.insert(groups.values[index]))
      continue;
    copies.strings.push_back(text);
    copies.bytes += inquiry.snapshot.sizeOf(text);
  }
  return copies;
}

void checkStrings(Inquiry& inquiry) {
  const std::uint64_t least =
      std::max(kMinDuplicateBytes, inquiry.series.after().totals.liveBytes / kMinDuplicateShareOfHeap);
  const Copies copies = findCopies(inquiry);
  if (copies.bytes < least) return;

  const std::vector<ObjectId> sample = evenSample(copies.strings, kCopiesToTrace);
  const auto groups = inquiry.groupByShape(sample);
  std::map<ShapeId, std::uint64_t> wasted;
  for (const auto& [shape, strings] : groups) {
    if (inquiry.isBlamed(shape) || !inquiry.isHeldByProgram(shape)) continue;
    for (const ObjectId text : strings) wasted[shape] += inquiry.snapshot.sizeOf(text);
  }
  if (wasted.empty()) return;
  const ShapeId shape = commonest(wasted);
  const auto scaled = [&](std::uint64_t amount) { return amount * copies.strings.size() / sample.size(); };
  if (scaled(wasted[shape]) < least) return;

  Finding finding = inquiry.describe("duplicate-strings", shape, groups.at(shape));
  finding.count = finding.path.back().count =
      std::min(scaled(finding.count), inquiry.tree.shapes[shape].count);
  finding.bytes = std::min(scaled(wasted[shape]), inquiry.tree.shapes[shape].bytes);
  finding.notes = {
      fmt::format("{}{} strings held here are copies of another. In the whole heap, copies take {}.",
                  sample.size() < copies.strings.size() ? "About " : "", formatCount(finding.count),
                  formatBytes(copies.bytes))};
  finding.advice =
      "Share one instance for each text, through a lookup table or string.Intern, or store an enum.";
  inquiry.findings.push_back(std::move(finding));
}

}  // namespace

const Rule kDuplicateStringsRule{{"duplicate-strings"}, {Fact::StringGroups}, checkStrings};

}  // namespace gcdump
