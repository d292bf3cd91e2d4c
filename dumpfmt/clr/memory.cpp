#include "dumpfmt/clr/memory.hpp"

#include <algorithm>
#include <atomic>
#include <map>

#include "dumpfmt/base/utf16.hpp"
#include "dumpfmt/os/procfs.hpp"

namespace gcdump {
namespace {

constexpr std::size_t kMaxTextLength = 4096;

using RangesByStart = std::map<Address, MemoryRange>;

/// Adds the parts of `range` that nothing covers yet.
void addUncovered(RangesByStart& covered, MemoryRange range) {
  const Address end = range.end();
  if (end < range.start) return;
  Address next = range.start;
  auto above = covered.upper_bound(next);
  if (above != covered.begin()) next = std::max(next, std::prev(above)->second.end());
  while (next < end) {
    const bool isLast = above == covered.end() || above->first >= end;
    const Address stop = isLast ? end : above->first;
    if (next < stop) covered[next] = {next, range.bytes.subspan(next - range.start, stop - next)};
    next = isLast ? end : (above++)->second.end();
  }
}

}  // namespace

Memory::Memory(const std::vector<MemoryRange>& ranges) {
  RangesByStart covered;
  for (const MemoryRange& range : ranges) addUncovered(covered, range);
  for (const auto& [start, range] : covered) {
    MemoryRange* last = ranges_.empty() ? nullptr : &ranges_.back();
    if (last != nullptr && last->end() == start && std::to_address(last->bytes.end()) == range.bytes.data()) {
      last->bytes = {last->bytes.data(), last->bytes.size() + range.bytes.size()};
    } else {
      ranges_.push_back(range);
    }
  }
}

Memory Memory::ofThisProcess() {
  std::vector<MemoryRange> ranges;
  for (const Mapping& mapping : ProcessView().mappings()) {
    // The kernel's own pages claim to be readable, yet some of them fault.
    if (!mapping.permissions.starts_with('r') || mapping.name.starts_with("[v")) continue;
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    const auto* first = reinterpret_cast<const std::byte*>(mapping.start);
    ranges.push_back({Address{mapping.start}, {first, mapping.end - mapping.start}});
  }
  if (ranges.empty()) throw Error("cannot read /proc/self/maps");
  return Memory(ranges);
}

Bytes Memory::from(Address address) const {
  constexpr std::uint64_t kPageSize = 4096;
  const std::atomic_ref hint(hints_[raw(address) / kPageSize % hints_.size()]);
  std::size_t index = hint.load(std::memory_order_relaxed);
  if (index >= ranges_.size() || address < ranges_[index].start || address >= ranges_[index].end()) {
    const auto after = std::ranges::upper_bound(ranges_, address, {}, &MemoryRange::start);
    if (after == ranges_.begin() || address >= after[-1].end()) return {};
    index = after - ranges_.begin() - 1;
    hint.store(index, std::memory_order_relaxed);
  }
  return ranges_[index].bytes.subspan(address - ranges_[index].start);
}

Bytes Memory::view(Address address, std::uint64_t size) const {
  const Bytes rest = from(address);
  return size <= rest.size() ? rest.first(size) : Bytes{};
}

std::uint64_t Memory::extent(Address address, std::uint64_t size) const {
  std::uint64_t available = 0;
  for (Bytes next; available < size && !(next = from(address + available)).empty();) {
    available += std::min(next.size(), size - available);
  }
  return available;
}

Bytes Memory::gather(Address address, std::uint64_t size, std::vector<Column<std::byte>>& copies) const {
  const Bytes first = from(address);
  const std::uint64_t available = extent(address, size);
  if (available <= first.size()) return first.first(available);
  Column<std::byte>& joined = copies.emplace_back(available);
  copy(address, {joined.data(), available});
  return joined.span();
}

std::uint64_t Memory::copy(Address address, std::span<std::byte> into) const {
  const Address end = address + into.size();
  std::uint64_t found = 0;
  auto range = std::ranges::upper_bound(ranges_, address, {}, &MemoryRange::end);
  for (; address < end && range != ranges_.end() && range->start < end; ++range) {
    const Address first = std::max(address, range->start);
    const std::uint64_t size = std::min(end, range->end()) - first;
    std::memcpy(into.data() + (first - address), range->bytes.data() + (first - range->start), size);
    found += size;
  }
  return found;
}

std::vector<MemoryRange> Memory::within(Address start, Address end) const {
  std::vector<MemoryRange> parts;
  auto range = std::ranges::upper_bound(ranges_, start, {}, &MemoryRange::end);
  for (; start < end && range != ranges_.end() && range->start < end; ++range) {
    const Address first = std::max(start, range->start);
    parts.push_back({first, range->bytes.subspan(first - range->start, std::min(end, range->end()) - first)});
  }
  return parts;
}

std::string Memory::utf8(Address address) const {
  const std::string_view text = asText(from(address)).substr(0, kMaxTextLength);
  return std::string(text.substr(0, text.find('\0')));
}

std::string Memory::utf16(Address address) const {
  std::u16string text(kMaxTextLength, u'\0');
  copy(address, std::as_writable_bytes(std::span(text)));
  return toUtf8(text.substr(0, text.find(u'\0')));
}

}  // namespace gcdump
