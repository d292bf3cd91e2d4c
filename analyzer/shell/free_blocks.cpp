#include "analyzer/shell/free_blocks.hpp"

#include <map>

#include "analyzer/graph/cached_index.hpp"
#include "analyzer/shell/values.hpp"

namespace gcdump {
namespace {

/// A filler is laid out like an array of bytes.
constexpr std::uint64_t kFillerBaseSize = 24;

struct Gap {
  Address start;
  Address end;
};

std::vector<Gap> gapsOf(const Snapshot& snapshot) {
  std::vector<Gap> gaps;
  for (const Region& region : snapshot.gc.regions) {
    Address next = region.start;
    const auto reach = [&](Address address) {
      if (address >= next + kFillerBaseSize) gaps.push_back({next, address});
    };
    snapshot.visitAddresses(snapshot.objectsIn(region.start, region.end),
                            [&](ObjectId object, Address address) {
                              reach(address);
                              next = address + (snapshot.sizeOf(object) + 7) / 8 * 8;
                            });
    reach(region.end);
  }
  return gaps;
}

/// A gap starts with a filler, or with the zeros of a thread's allocation space.
Address fillerMethodTable(const ObjectValues& values, const std::vector<Gap>& gaps) {
  std::map<Address, std::size_t> votes;
  for (const Gap& gap : gaps) {
    const Address word = readValue<Address>(values, gap.start).value_or(Address{});
    if (word != Address{}) ++votes[word];
  }
  const auto winner = std::ranges::max_element(votes, {}, &decltype(votes)::value_type::second);
  return winner != votes.end() ? winner->first : Address{};
}

}  // namespace

const FreeBlocks& FreeBlocks::of(const Heap& heap) {
  return cachedIndex<FreeBlocks>(heap, "free", "Finding free space");
}

FreeBlocks FreeBlocks::build(const Heap& heap) {
  if (heap.snapshot().provenance.source == SourceKind::GcDumpFile) return {};
  const ObjectValues& values = heap.values();
  const std::vector<Gap> gaps = gapsOf(heap.snapshot());
  FreeBlocks blocks{.methodTable = fillerMethodTable(values, gaps)};
  const auto add = [&](Address address, std::uint64_t size) {
    blocks.addresses.add(address);
    blocks.sizes.add(size);
    return address + (size + 7) / 8 * 8;
  };
  for (const Gap& gap : gaps) {
    for (Address next = gap.start; next + kFillerBaseSize <= gap.end;) {
      const auto word = readValue<Address>(values, next);
      if (!word) {
        next = add(next, gap.end - next);
      } else if (*word == blocks.methodTable && *word != Address{}) {
        next = add(next, kFillerBaseSize + readValue<std::uint32_t>(values, next + 8).value_or(0));
      } else {
        next = next + 8;
      }
    }
  }
  return blocks;
}

}  // namespace gcdump
