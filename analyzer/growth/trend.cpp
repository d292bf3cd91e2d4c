#include "analyzer/growth/trend.hpp"

#include "analyzer/text/figures.hpp"

namespace gcdump {
namespace {

/// Lazy initialization adds a few objects to many holders. Below these, growth is not told from that.
constexpr std::int64_t kMinAddedOnce = 10;
constexpr std::int64_t kMinAddedSteadily = 5;
constexpr std::int64_t kMinAddedBytes = 64'000;
constexpr std::int64_t kMinAddedIfLarge = 3;
constexpr std::int64_t kMinBytesIfFew = 8'000'000;
/// Over few dumps, growth by less than a fiftieth looks like a working set that breathes.
constexpr std::int64_t kJitterDivisor = 50;
constexpr std::int64_t kWobbleDivisor = 10;
/// A field that is new on many objects, with no more than this in each, is a part of them and no pile.
constexpr std::int64_t kMaxPartsPerOwner = 8;
constexpr std::size_t kDumpsThatRuleOutChance = 5;
constexpr std::int64_t kMinAddedToBeSure = 20;
constexpr std::int64_t kMinBytesToBeSure = 1'000'000;

std::int64_t thingsIn(const Holding& holding) {
  return static_cast<std::int64_t>(std::max(holding.count, holding.items));
}

std::int64_t addedBetween(const Holding& before, const Holding& after) {
  return std::max(changeBetween(before.count, after.count), changeBetween(before.items, after.items));
}

/// An array or a string that was replaced by a longer one. A collection that counts its items is judged by
/// them.
bool gotLonger(const Holding& before, const Holding& after) {
  return after.count == before.count && after.items == before.items && after.items == 0 &&
         after.bytes > before.bytes;
}

}  // namespace

std::int64_t Trend::added() const {
  return addedBetween(first(), last());
}

std::int64_t Trend::addedBytes() const {
  const std::int64_t total = changeBetween(first().totalBytes, last().totalBytes);
  if (first().count == 0) return total;
  const std::int64_t direct = changeBetween(first().bytes, last().bytes);
  const double perObject = static_cast<double>(last().totalBytes - last().bytes) /
                           static_cast<double>(std::max<std::uint64_t>(last().count, 1));
  const auto below =
      static_cast<std::int64_t>(perObject * static_cast<double>(changeBetween(first().count, last().count)));
  return std::min(total, direct + std::max<std::int64_t>(below, 0));
}

bool Trend::onlyGainedOwners() const {
  if (last().owners <= first().owners) return false;
  if (first().owners == 0) {
    const auto owners = static_cast<std::int64_t>(last().owners);
    return owners >= kMinAddedOnce && added() <= owners * kMaxPartsPerOwner;
  }
  const double ratio = static_cast<double>(last().owners) / static_cast<double>(first().owners);
  return static_cast<double>(thingsIn(first())) * (ratio - 1) * 2 >= static_cast<double>(added());
}

bool Trend::isGrowing() const {
  if (onlyGainedOwners()) return false;
  for (std::size_t index = 1; index < holdings.size(); ++index) {
    const Holding& before = holdings[index - 1];
    if (addedBetween(before, holdings[index]) <= 0 && !gotLonger(before, holdings[index])) return false;
  }
  // A queue that wobbles by a few items rises twice in a row one time in six.
  const bool mayWobble = holdings.size() < kDumpsThatRuleOutChance && added() < kMinAddedToBeSure &&
                         added() * kWobbleDivisor < thingsIn(first());
  if (!mayWobble && added() >= (holdings.size() > 2 ? kMinAddedSteadily : kMinAddedOnce)) return true;
  const bool isLonger =
      first().count > 0 && added() == 0 && changeBetween(first().bytes, last().bytes) >= kMinAddedBytes;
  const bool isHuge = first().count > 0 && added() > 0 && addedBytes() >= kMinBytesIfFew;
  return isLonger || isHuge || (!mayWobble && added() >= kMinAddedIfLarge && addedBytes() >= kMinAddedBytes);
}

Confidence Trend::confidence() const {
  if (holdings.size() == 2 && added() > 0 && added() < kMinAddedIfLarge) return Confidence::Low;
  const bool isNotable = added() * kJitterDivisor >= thingsIn(first());
  const bool isLarge = addedBytes() >= kMinBytesToBeSure &&
                       addedBytes() * kJitterDivisor >= static_cast<std::int64_t>(first().totalBytes);
  if (holdings.size() == 2)
    return isLarge || (isNotable && added() >= kMinAddedToBeSure) ? Confidence::Medium : Confidence::Low;
  return isLarge || isNotable || added() == 0 || holdings.size() >= kDumpsThatRuleOutChance ? Confidence::High
                                                                                            : Confidence::Low;
}

bool Trend::followsOwners(std::int64_t ownersAdded) const {
  if (first().owners == 0)
    return static_cast<std::int64_t>(last().owners) * 4 >= std::min(ownersAdded, added()) ||
           last().owners > 2;
  if (last().owners <= first().owners) return false;
  const auto share = [](std::uint64_t amount, const Holding& holding) {
    return static_cast<double>(amount) / static_cast<double>(holding.owners);
  };
  return share(last().count, last()) <= 2 * std::max(share(first().count, first()), 1.0);
}

Trend& Trend::operator+=(const Trend& other) {
  for (std::size_t index = 0; index < holdings.size(); ++index) holdings[index] += other.holdings[index];
  return *this;
}

}  // namespace gcdump
