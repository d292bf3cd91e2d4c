#include "dumpfmt/capture/string_groups.hpp"

#include <bit>

namespace gcdump {
namespace {

constexpr std::size_t kProbesAhead = 16;

/// For each hash that has a twin, one more than the index of the first of them; otherwise 0.
Column<std::uint32_t> findTwins(std::span<const std::uint64_t> hashes) {
  // An entry has one more than an index, and above it as much of the hash as fits, which saves most
  // comparisons.
  Column<std::uint32_t> table(std::bit_ceil(hashes.size() + hashes.size() / 2 + 1));
  const std::size_t placeMask = table.size() - 1;
  const auto indexMask = static_cast<std::uint32_t>(std::bit_ceil(hashes.size() + 1) - 1);
  Column<std::uint32_t> twins(hashes.size());
  for (std::uint32_t index = 0; index < hashes.size(); ++index) {
    if (index + kProbesAhead < hashes.size())
      __builtin_prefetch(&table[hashes[index + kProbesAhead] & placeMask]);
    const std::uint64_t hash = hashes[index];
    const std::uint32_t tag = static_cast<std::uint32_t>(hash >> 32) & ~indexMask;
    const auto isOther = [&](std::uint32_t entry) {
      return entry != 0 && ((entry & ~indexMask) != tag || hashes[(entry & indexMask) - 1] != hash);
    };
    std::size_t place = hash & placeMask;
    while (isOther(table[place])) place = (place + 1) & placeMask;
    if (const std::uint32_t first = table[place] & indexMask; first != 0) {
      twins[index] = twins[first - 1] = first;
    } else {
      table[place] = tag | (index + 1);
    }
  }
  return twins;
}

}  // namespace

SparseColumn<std::uint32_t> groupEqualHashes(const SparseColumn<std::uint64_t>& hashes) {
  Column<std::uint32_t> twins = findTwins(hashes.values.span());
  SparseColumn<std::uint32_t> groups;
  std::uint32_t groupCount = 0;
  for (std::size_t index = 0; index < twins.size(); ++index) {
    if (twins[index] == 0) continue;
    const std::size_t first = twins[index] - 1;
    twins[index] = first == index ? groupCount++ : twins[first];  // From here on it holds the group.
    groups.add(hashes.objects[index], twins[index]);
  }
  return groups;
}

}  // namespace gcdump
