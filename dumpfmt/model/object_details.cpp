#include "dumpfmt/model/object_details.hpp"

namespace gcdump {

Bytes ObjectValues::read(Address address, std::uint64_t size) const {
  const auto after = std::ranges::upper_bound(ranges, address, {}, &ValueRange::start);
  if (after == ranges.begin()) return {};
  const ValueRange& range = after[-1];
  const std::uint64_t into = address - range.start;
  if (range.offset > bytes.size() || range.size > bytes.size() - range.offset) return {};
  if (into > range.size || size > range.size - into) return {};
  return bytes.span().subspan(range.offset + into, size);
}

}  // namespace gcdump
