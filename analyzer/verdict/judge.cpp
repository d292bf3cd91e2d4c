#include "analyzer/verdict/judge.hpp"

#include <algorithm>
#include <array>
#include <cassert>
#include <cmath>

namespace gcdump {
namespace {

/// Fewer members than this show nothing.
constexpr double kFewest = 3;
/// Members that got so much larger are worth a look, and eight times as much is beyond any swing.
constexpr double kManyBytes = 1'000'000;
constexpr std::size_t kFewestSamples = 6;
/// Growth that has fallen below this share of its earlier pace is levelling off.
constexpr double kSlowedPace = 1.0 / 3;

double real(std::uint64_t number) {
  return static_cast<double>(number);
}

/// A quantity over work, straight between its points and flat outside them.
class Curve {
 public:
  void add(double work, double value) { points_.emplace_back(work, value); }
  double end() const { return points_.back().second; }

  double at(double work) const {
    const auto after = std::ranges::upper_bound(points_, work, {}, &Point::first);
    if (after == points_.begin() || after == points_.end())
      return after == points_.end() ? end() : after->second;
    const Point& before = after[-1];
    return std::lerp(before.second, after->second, (work - before.first) / (after->first - before.first));
  }

  /// For a curve that never falls: where it reaches the value.
  double reaches(double value) const {
    const auto after = std::ranges::lower_bound(points_, value, {}, &Point::second);
    if (after == points_.begin() || after == points_.end())
      return (after == points_.end() ? after[-1] : *after).first;
    const Point& before = after[-1];
    return std::lerp(before.first, after->first, (value - before.second) / (after->second - before.second));
  }

 private:
  using Point = std::pair<double, double>;
  std::vector<Point> points_;
};

/// When the last dump's members were born.
struct Ages {
  Curve born;  ///< How many by each point of the work.
  Curve time;
  /// Before this, births cannot be told from start-up.
  double from = 0;
  double now = 0;
  bool areSampled = false;

  /// The work by which a tenth had come of those that came after `start`.
  double oldestAfter(double start) const {
    return std::max(start, born.reaches(std::lerp(born.at(start), born.end(), 0.1)));
  }
  /// Whether none is left from the first part of the process's life, or none but those of the start.
  bool areYoung() const {
    const bool hasOldOnes = born.at(from) * 10 >= born.end() || oldestAfter(0) < 0.45 * now;
    return !hasOldOnes || oldestAfter(from) > std::lerp(from, now, 0.3);
  }
};

/// Snapshots know every member's age roughly, and samples know a few exactly.
std::optional<Ages> agesIn(const HolderHistory& history) {
  constexpr std::size_t kFewestSnapshots = 4;
  const Reading& last = history.last();
  Ages ages{.from = real(last.at.work) / 5, .now = real(last.at.work)};
  ages.born.add(0, 0);
  ages.time.add(0, 0);
  if (history.cohorts.size() >= kFewestSnapshots) {
    ages.from = std::max(ages.from, real(history.cohorts.front().until.work));
    for (const Cohort& cohort : history.cohorts) {
      ages.born.add(real(cohort.until.work), ages.born.end() + cohort.count);
      ages.time.add(real(cohort.until.work), real(cohort.until.timeMs));
    }
    if (ages.from < ages.now) return ages;
    return std::nullopt;
  }
  if (history.births.size() < kFewestSamples) return std::nullopt;
  double weights = 0;
  for (const Birth& birth : history.births) weights += real(birth.weight);
  for (const Birth& birth : history.births) {
    ages.born.add(real(birth.work), ages.born.end());
    ages.born.add(real(birth.work), ages.born.end() + real(last.count) * real(birth.weight) / weights);
    ages.time.add(real(birth.work), real(birth.timeMs));
  }
  ages.areSampled = true;
  return ages;
}

bool usuallyDie(const HolderHistory& history) {
  return history.siteSurvival.value_or(1) < 0.3;
}

bool usuallyLive(const HolderHistory& history) {
  return history.siteSurvival.value_or(0) >= 0.8 && history.births.size() >= kFewestSamples;
}

/// Loading at the start is spread over the work too, but takes one short stretch of time.
/// If none is old, they must also outlast the usual timeouts of traffic.
bool cameOnSeveralOccasions(const HolderHistory& history, const Verdict& verdict, bool areYoung) {
  const std::uint64_t shortestSpanMs = areYoung ? 15'000 : 5000;
  const auto hasMembers = [](const Cohort& cohort) { return cohort.count > 0; };
  if (std::ranges::count_if(history.cohorts, hasMembers) >= 3) return true;
  if (history.births.empty()) return false;
  const std::uint64_t newest = history.births.back().timeMs;
  return newest >= verdict.since.timeMs + shortestSpanMs && newest * 5 >= history.last().at.timeMs;
}

/// What the last dump says by itself.
Verdict judgeAges(const HolderHistory& history) {
  const Reading& last = history.last();
  const std::optional<Ages> ages = agesIn(history);
  if (!ages || last.count == 0) return {Reason::AgesUnknown};
  const double start = ages->oldestAfter(ages->from);
  const double added = ages->born.end() - ages->born.at(ages->areYoung() ? start : ages->from);
  if (added < kFewest) return {Reason::BornAtStart};

  Verdict verdict{Reason::BornAllAlong, static_cast<std::uint64_t>(added)};
  const double since = ages->areYoung() ? start : ages->from;
  verdict.since = {static_cast<std::uint64_t>(ages->time.at(since)), static_cast<std::uint64_t>(since)};
  std::array<double, 4> quarters{};
  for (std::size_t index = 0; index < quarters.size(); ++index) {
    const auto bornBy = [&](std::size_t quarter) {
      return ages->born.at(std::lerp(since, ages->now, real(quarter) / 4));
    };
    quarters[index] = bornBy(index + 1) - bornBy(index);
  }
  const double early = quarters[0] + quarters[1];
  const double late = quarters[2] + quarters[3];
  // With few samples, one quarter may have none by chance.
  const std::ptrdiff_t mayBeThin = ages->areSampled && history.births.size() < 4 * kFewestSamples ? 1 : 0;
  const double usual = std::min(early, late) / 2;
  const auto thin = std::ranges::count_if(quarters, [&](double born) { return born * 4 <= usual; });
  if (late < early * kSlowedPace) {
    verdict.reason = late == 0 && ages->born.at(ages->from) > added ? Reason::BornAtStart : Reason::Slowed;
  } else if ((ages->areYoung() && !usuallyLive(history)) || (early * 4 < late && !usuallyLive(history))) {
    verdict.reason = Reason::BornJustNow;
  } else if (thin > mayBeThin || !cameOnSeveralOccasions(history, verdict, ages->areYoung())) {
    verdict.reason = Reason::MayBeLoading;
  }
  return verdict;
}

/// What stayed of each interval between snapshots, if that is about as much of the old ones as of the recent.
/// It shows a leak under traffic that is far larger. The last interval is left out, as its members may be in
/// flight.
std::optional<Verdict> judgeSediment(const HolderHistory& history) {
  constexpr std::ptrdiff_t kFewestIntervals = 5;
  const std::optional<Ages> ages = agesIn(history);
  if (!ages || ages->areSampled) return std::nullopt;
  const auto hasLeftSome = [&](const Cohort& cohort) {
    return real(cohort.until.work) > ages->from && cohort.count > 0 && &cohort != &history.cohorts.front();
  };
  if (std::count_if(history.cohorts.begin(), history.cohorts.end() - 1, hasLeftSome) < kFewestIntervals)
    return std::nullopt;
  const Moment& end = history.cohorts.end()[-2].until;
  const double added = ages->born.at(real(end.work)) - ages->born.at(ages->from);
  // Work is inflated while code is compiled, and time while the program is idle, so either clock will do.
  const auto isEven = [&](const auto& workAtShare) {
    const double first = ages->born.at(workAtShare(1.0 / 3)) - ages->born.at(ages->from);
    const double last = ages->born.at(real(end.work)) - ages->born.at(workAtShare(2.0 / 3));
    const auto [least, most] = std::minmax({first, added - first - last, last});
    return least >= kFewest && least * 3 >= most;
  };
  const auto byWork = [&](double share) { return std::lerp(ages->from, real(end.work), share); };
  const auto byTime = [&](double share) {
    return ages->time.reaches(std::lerp(ages->time.at(ages->from), real(end.timeMs), share));
  };
  if (!isEven(byWork) && !isEven(byTime)) return std::nullopt;
  return Verdict{
      Reason::SomeAlwaysStay,
      static_cast<std::uint64_t>(added),
      false,
      0,
      {static_cast<std::uint64_t>(ages->time.at(ages->from)), static_cast<std::uint64_t>(ages->from)}};
}

/// What the dumps of a series say together.
class SeriesJudge {
 public:
  explicit SeriesJudge(const HolderHistory& history)
      : history_(history),
        readings_(history.readings),
        added_(real(history.last().count) - real(history.first().count)),
        addedBytes_(real(history.last().bytes) - real(history.first().bytes)) {}

  Verdict judge() const {
    return {reason(), static_cast<std::uint64_t>(std::max(added_, 0.0)), false, 0, history_.first().at};
  }

 private:
  double workAt(double share) const {
    return std::lerp(real(history_.first().at.work), real(history_.last().at.work), share);
  }

  /// The dump whose members have had a fair time to leave: the latest in the first half that has any.
  const Reading& witness() const {
    const Reading* chosen = &readings_.front();
    for (const Reading& reading : readings_) {
      if (&reading != &readings_.back() &&
          (real(reading.at.work) <= workAt(0.5) || real(chosen->count) < kFewest))
        chosen = &reading;
    }
    return *chosen;
  }

  Reason reason() const {
    const Reading& then = witness();
    const bool hasWitness = history_.knowsSurvival && real(then.count) >= kFewest;
    const double left = hasWitness ? real(then.count - then.stillThere) : 0;
    if (added_ < kFewest) {
      if (addedBytes_ >= kManyBytes && left * 2 <= real(then.count)) return Reason::MembersGrew;
      if (left * 10 > real(then.count)) return Reason::Replaced;
      return added_ <= -kFewest ? Reason::Shrank : Reason::Unchanged;
    }
    if (left * 2 > real(then.count) || left > added_) return Reason::Replaced;
    const std::optional<Ages> ages = agesIn(history_);
    // What was loaded at the start stays whatever comes later. What came after it, and stayed, is a sign.
    const double sediment = history_.cohorts.empty() ? 0 : bornByFirstDump() - history_.cohorts.front().count;
    const bool hasSediment =
        hasWitness && sediment * 4 >= added_ / real(readings_.size() - 1) && sediment >= left * 4 + kFewest;
    const bool areYoung = ages && ages->areYoung() && !usuallyLive(history_) &&
                          (!hasSediment || !ages->areSampled || usuallyDie(history_));
    if (areYoung && (usuallyDie(history_) || left * 5 > real(then.count))) return Reason::BornJustNow;
    if (history_.expected.mayLevelOff) {
      if (const std::optional<Reason> slowing = levellingOff()) return *slowing;
    }
    // Members that were there before, in another holder, show no more than a count does.
    const double newborn = real(history_.last().count) - bornByFirstDump();
    const bool areNew = newborn * 4 >= added_;
    if (hasWitness ? areNew && !areYoung && (hasSediment || ages || !usuallyDie(history_))
                   : ages && usuallyLive(history_))
      return Reason::OldOnesStay;
    // One rise proves nothing where other evidence speaks against it.
    const bool isDoubtful = !areNew || areYoung || usuallyDie(history_);
    return risesBeyondChance() && (!isDoubtful || readings_.size() > 2) ? Reason::CountRises
                                                                        : Reason::SurvivalUnknown;
  }

  double bornByFirstDump() const {
    double born = 0;
    for (const Cohort& cohort : history_.cohorts)
      born += cohort.until.timeMs <= history_.first().at.timeMs ? cohort.count : 0;
    return born;
  }

  std::optional<Reason> levellingOff() const {
    if (readings_.size() == 2)
      return hasGoneQuiet() || hasThinLateLayers() ? std::optional(Reason::Slowed) : std::nullopt;
    if (hasStopped()) return Reason::Slowed;
    // Without a measure of work, a last interval in which nothing changed may have been idle.
    const Reading& beforeLast = readings_.end()[-2];
    const bool mayBeIdle = !history_.knowsWork && beforeLast.count == history_.last().count;
    const double start = workAt(0);
    const double end = mayBeIdle ? real(beforeLast.at.work) : workAt(1);
    // The paces before and after the dump that is nearest to 60% of the work, if that is not too near an end.
    const auto distance = [&](const Reading& reading) {
      return std::abs(real(reading.at.work) - std::lerp(start, end, 0.6));
    };
    const Reading& bend = *std::ranges::min_element(readings_.begin() + 1, readings_.end() - 1, {}, distance);
    const double share = (real(bend.at.work) - start) / (end - start);
    const double early = real(bend.count) - real(history_.first().count);
    if (!(share >= 0.1 && share <= 0.95) || (added_ - early) / (1 - share) >= early / share * kSlowedPace)
      return std::nullopt;
    const bool evicts = history_.knowsSurvival && beforeLast.stillThere < beforeLast.count;
    return evicts || readings_.size() > 3 ? Reason::Slowed : Reason::Paused;
  }

  /// Whether nothing came in two or more last intervals, with a fifth of the work, where many were to be
  /// expected.
  bool hasStopped() const {
    const auto full = std::ranges::find_if(
        readings_, [&](const Reading& reading) { return reading.count >= history_.last().count; });
    const double before = real(full->at.work) - workAt(0);
    const double after = workAt(1) - real(full->at.work);
    return history_.knowsWork && readings_.end() - full > 2 && after * 4 >= before &&
           added_ * after >= 3 * kFewest * before;
  }

  /// Snapshots between the two dumps tell the pace, though their files are not at hand.
  bool hasThinLateLayers() const {
    const std::optional<Ages> ages = agesIn(history_);
    const auto isBetween = [&](const Cohort& cohort) { return real(cohort.until.work) > workAt(0); };
    if (!ages || std::ranges::count_if(history_.cohorts, isBetween) < 4) return false;
    const double early = ages->born.at(workAt(0.6)) - ages->born.at(workAt(0));
    return (ages->born.end() - ages->born.at(workAt(0.6))) / 0.4 < early / 0.6 * kSlowedPace;
  }

  /// Whether the sampled births ended early in the interval, and never paused for nearly so long before.
  bool hasGoneQuiet() const {
    const std::vector<Birth>& births = history_.births;
    const auto recent =
        std::ranges::count_if(births, [&](const Birth& birth) { return real(birth.work) > workAt(0); });
    if (static_cast<std::size_t>(recent) < kFewestSamples) return false;
    double longestPause = 0;
    for (std::size_t index = 1; index < births.size(); ++index)
      longestPause = std::max(longestPause, real(births[index].work - births[index - 1].work));
    const double newest = real(births.back().work);
    return newest < workAt(0.5) && workAt(1) - newest > 2 * longestPause;
  }

  /// Each interval in which the count rises halves the chance that it only swings.
  bool risesBeyondChance() const {
    int rises = 0;
    double deepestFall = 0;
    for (std::size_t index = 1; index < readings_.size(); ++index) {
      const double change = real(readings_[index].count) - real(readings_[index - 1].count);
      rises += static_cast<int>(change > 0) - 2 * static_cast<int>(change < 0);
      deepestFall = std::max(deepestFall, -change);
    }
    const double needed = real(history_.expected.swing) / std::exp2(std::max(rises - 2, 0));
    return (added_ >= needed || addedBytes_ >= 8 * kManyBytes) && added_ >= 2 * deepestFall;
  }

  const HolderHistory& history_;
  const std::vector<Reading>& readings_;
  const double added_;
  const double addedBytes_;
};

/// A short or idle series may hide what ages show. It refutes them only if it saw far less than they predict.
bool refutes(const HolderHistory& history, const Verdict& bySeries, const Verdict& byAges) {
  const Moment& now = history.last().at;
  const double share = real(now.work - history.first().at.work) / real(now.work - byAges.since.work);
  const double predicted = real(byAges.added) * std::min(share, 1.0);
  // A full cache that drops its oldest leaves the same layers, but its count stands still.
  if (byAges.reason == Reason::SomeAlwaysStay) {
    const auto [least, most] = std::ranges::minmax(history.readings, {}, &Reading::count);
    return bySeries.state() == State::Levelled ||
           real(most.count - least.count) < std::min(predicted * kSlowedPace, real(most.count) / 20);
  }
  const bool sawThemLeave =
      bySeries.state() == State::TurningOver && byAges.since.work >= history.first().at.work;
  return bySeries.state() == State::Levelled || sawThemLeave ||
         (predicted >= kFewest && real(bySeries.added) < predicted * kSlowedPace);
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

Verdict judgeEvidence(const HolderHistory& history) {
  if (history.occasions) return judgeTests(history);
  const Reading& last = history.last();
  const std::optional<Verdict> sediment = judgeSediment(history);
  const auto sized = [&](Verdict verdict, double bytes) {
    const double minutes = real(last.at.timeMs - std::min(verdict.since.timeMs, last.at.timeMs)) / 60'000;
    verdict.bytesPerMinute = minutes > 0 ? bytes / minutes : 0;
    const std::uint64_t ease = history.expected.mayWarmUp && sediment ? 3 : 1;
    const bool isFew =
        verdict.added * ease < history.expected.floor && bytes < real(history.expected.floorBytes);
    const bool isLight =
        bytes * real(ease) < real(history.expected.leastBytes) && verdict.added < 10 * history.expected.floor;
    verdict.isBelowFloor = isFew || isLight || bytes < 0;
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
  const Verdict bySeries =
      sized(SeriesJudge(history).judge(), real(last.bytes) - real(history.first().bytes));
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
  if (expected.limit != 0 && history.last().count <= expected.limit &&
      (hasGrown || verdict.reason == Reason::AgesUnknown))
    verdict.reason = Reason::UnderLimit;
  if (verdict.isSuspect() && history.last().at.timeMs < verdict.since.timeMs + expected.lifetimeMs &&
      expected.lifetimeMs != 0)
    verdict.reason = Reason::Expires;
  return verdict;
}

}  // namespace gcdump
