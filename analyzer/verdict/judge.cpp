#include "analyzer/verdict/judge.hpp"

#include <cassert>

#include "analyzer/verdict/course.hpp"

namespace gcdump {
namespace {

using namespace evidence;

/// Whether the holder was seen to drop its oldest members, so that those of every interval will go in their
/// turn.
bool dropsItsOldest(const HolderHistory& history) {
  if (real(history.veterans.gone()) >= std::max(real(history.veterans.count) / 4, 2 * kFewest)) return true;
  return history.expected.isQueue && history.knowsSurvival &&
         history.first().stillThere * 2 < history.first().count;
}

/// A short or idle series may hide what ages show. It refutes them only if it saw far less than they predict.
bool refutes(const HolderHistory& history, const Verdict& bySeries, const Verdict& byAges) {
  if (dropsItsOldest(history)) return true;
  const Moment& now = history.last().at;
  const double share = real(now.work - history.first().at.work) / real(now.work - byAges.since.work);
  const double predicted = real(byAges.added) * std::min(share, 1.0);
  // A table that loses old members about as fast as new ones stay is only being replaced.
  if (real(history.elders.gone()) >= std::max(predicted * kSlowedPace, kFewest)) return true;
  // A full cache that drops its oldest leaves the same layers, but its count stands still.
  if (byAges.reason == Reason::SomeAlwaysStay) {
    const auto [least, most] = std::ranges::minmax(history.readings, {}, &Reading::count);
    return bySeries.state() == State::Levelled ||
           real(most.count - least.count) < std::min(predicted * kSlowedPace, real(most.count) / 20);
  }
  const bool sawThemLeave =
      bySeries.state() == State::TurningOver && byAges.since.work >= history.first().at.work;
  // A short flat stretch proves little, and snapshots have already told when the members came. To those a
  // series adds only that others left.
  const double left = history.knowsSurvival ? real(history.first().count - history.first().stillThere) : 0;
  const bool isMerelyFlat =
      left < predicted * kSlowedPace && (share < 0.2 || history.cohorts.size() >= kFewestSnapshots);
  return bySeries.state() == State::Levelled || sawThemLeave ||
         (predicted >= kFewest && real(bySeries.added) < predicted * kSlowedPace && !isMerelyFlat);
}

/// A test run ends in the same state in any order, so the members' ages decide. Earlier dumps only show that
/// a holder evicts, and the growth of members that have no age of their own, such as numbers.
Verdict judgeTests(const HolderHistory& history) {
  const Occasions& left = *history.occasions;
  const Reading& last = history.last();
  bool evicts = false;
  int rises = 0;
  for (std::size_t index = 0; index + 1 < history.readings.size(); ++index) {
    const Reading& then = history.readings[index];
    const std::uint64_t gone = history.knowsSurvival ? then.count - then.stillThere : 0;
    evicts |= real(gone) >= kFewest && gone * 10 >= last.count;
    const std::uint64_t next = history.readings[index + 1].count;
    rises += static_cast<int>(next > then.count) - static_cast<int>(next < then.count);
  }
  if (evicts && history.expected.mayLevelOff) return {Reason::Replaced};
  const double bytes = real(last.bytes) * std::min(real(left.members) / std::max(real(last.count), 1.0), 1.0);
  if (left.tests >= Occasions::kRepeated) {
    return {Reason::LeftByTests, left.members,
            left.members < history.expected.floor && bytes < real(history.expected.floorBytes), left.tests};
  }
  const std::uint64_t added = last.count - std::min(last.count, history.first().count);
  if (history.areUndated && rises >= 2 && added >= std::max(4 * history.expected.floor, last.at.work / 2))
    return {Reason::CountRises, added};
  return bytes >= real(history.expected.floorBytes) ? Verdict{Reason::MayBeLoading, left.members}
                                                    : Verdict{Reason::BornAtStart};
}

/// Whether the last dump still has members of each of the last four intervals between snapshots. A pool gains
/// its members at the peaks of the load, and traffic is all recent.
bool hasLayers(const HolderHistory& history) {
  constexpr std::size_t kFewestLayers = 4;
  std::size_t layers = 0;
  for (std::size_t index = history.cohorts.size(); index-- > 1 && layers < kFewestLayers;) {
    const Cohort& cohort = history.cohorts[index];
    const bool isIdle =
        real(cohort.until.work - history.cohorts[index - 1].until.work) * real(history.cohorts.size()) * 10 <
        real(history.last().at.work);
    if (cohort.count == 0 && !isIdle) return false;
    layers += cohort.count == 0 ? 0 : 1;
  }
  return layers >= kFewestLayers;
}

bool isRelentless(const HolderHistory& history) {
  return hasLayers(history) || getsHeavier(history);
}

/// Whether so few members and bytes are no more than a warning.
bool isBelowFloor(const HolderHistory& history, const Verdict& verdict, double bytes, bool hasSediment) {
  const Expectations& expected = history.expected;
  const bool isByAges = verdict.reason == Reason::BornAllAlong || verdict.reason == Reason::SomeAlwaysStay;
  const auto [veterans, stayed] = history.veterans;
  const bool haveLasted = real(veterans) >= 2 * kFewest && stayed * 20 >= veterans * 19;
  if (isByAges && !haveLasted && verdict.added < expected.floorOfAges &&
      bytes < 1.6 * real(expected.floorBytes))
    return true;
  const std::uint64_t ease = expected.mayWarmUp && hasSediment ? 3 : 1;
  const bool isFew = verdict.added * ease < expected.floor && bytes < real(expected.floorBytes);
  const bool isLight = bytes * real(ease) < real(expected.leastBytes) && verdict.added < 10 * expected.floor;
  return isFew || isLight || bytes < 0;
}

Verdict judgeEvidence(const HolderHistory& history) {
  if (history.occasions) return judgeTests(history);
  const Reading& last = history.last();
  const std::optional<Verdict> sediment = judgeSediment(history);
  const auto sized = [&](Verdict verdict, double bytes) {
    const double minutes = real(last.at.timeMs - std::min(verdict.since.timeMs, last.at.timeMs)) / 60'000;
    verdict.bytesPerMinute = minutes > 0 ? bytes / minutes : 0;
    const bool hasKeptAll = verdict.reason == Reason::OldOnesStay && verdict.added >= Expectations{}.floor &&
                            history.first().stillThere == history.first().count;
    verdict.isHeavy = verdict.state() == State::Accumulating && bytes >= real(history.expected.heavyBytes) &&
                      (isRelentless(history) || hasKeptAll);
    verdict.isBelowFloor = !verdict.isHeavy && isBelowFloor(history, verdict, bytes, sediment.has_value());
    return verdict;
  };
  const auto sizedByShare = [&](const Verdict& verdict) {
    return sized(verdict, real(last.bytes) * real(verdict.added) / std::max(real(last.count), 1.0));
  };
  std::vector<Verdict> byAges = {sizedByShare(judgeAges(history))};
  if (sediment) byAges.push_back(sizedByShare(*sediment));
  if (!history.isSeries()) {
    if (const auto leak = std::ranges::find_if(byAges, &Verdict::isLeak); leak != byAges.end()) return *leak;
    const bool areFinished = history.finished >= history.expected.floor && history.finished * 2 >= last.count;
    const bool arePassing = byAges.front().state() == State::TurningOver && usuallyDie(history);
    return areFinished && !arePassing ? Verdict{Reason::Finished, history.finished} : byAges.front();
  }
  const Verdict bySeries = sized(judgeCourse(history), real(last.bytes) - real(history.first().bytes));
  const auto leak = std::ranges::find_if(
      byAges, [&](const Verdict& each) { return each.isLeak() && !refutes(history, bySeries, each); });
  return bySeries.isLeak() || leak == byAges.end() ? bySeries : *leak;
}

}  // namespace

State Verdict::state() const {
  if (reason <= Reason::Finished) return State::Accumulating;
  if (reason <= Reason::MembersGrew) return State::Unclear;
  if (reason <= Reason::BornJustNow) return State::TurningOver;
  if (reason == Reason::Slowed) return State::Levelled;
  return reason <= Reason::Expires ? State::Bounded : State::Standing;
}

Verdict judge(const HolderHistory& history) {
  assert(!history.readings.empty());
  Verdict verdict = judgeEvidence(history);
  // What is past its bound is judged like anything else.
  const Expectations& expected = history.expected;
  verdict.limit = expected.limit;
  const bool hasGrown = verdict.isSuspect() || verdict.state() == State::Levelled;
  if (hasGrown || verdict.reason == Reason::AgesUnknown) {
    const auto isWithin = [&](std::uint64_t most) { return most != 0 && history.last().count <= most; };
    if (isWithin(expected.usual) && !(verdict.isHeavy && isRelentless(history))) {
      const bool isFarLarger = history.last().bytes - std::min(history.first().bytes, history.last().bytes) >=
                               std::max(expected.heavyBytes, history.first().bytes / 4);
      verdict.reason = verdict.isSuspect() && isFarLarger ? Reason::SurvivalUnknown : Reason::Usual;
    }
    if (isWithin(expected.limit)) verdict.reason = Reason::UnderLimit;
    if (expected.isHarmless) verdict.reason = Reason::Harmless;
  }
  if (verdict.isSuspect() && history.last().at.timeMs < verdict.since.timeMs + expected.lifetimeMs &&
      expected.lifetimeMs != 0)
    verdict.reason = Reason::Expires;
  return verdict;
}

}  // namespace gcdump
