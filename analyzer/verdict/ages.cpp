#include "analyzer/verdict/ages.hpp"

#include <array>

namespace gcdump::evidence {
namespace {

/// Loading at the start is spread over the work too, but takes one short stretch of time.
/// If none is old, they must also outlast the usual timeouts of traffic.
bool cameOnSeveralOccasions(const HolderHistory& history, const Verdict& verdict, bool areYoung) {
  const std::uint64_t shortestSpanMs = areYoung ? 15'000 : 5000;
  // A collection's own table is no occasion beside one that brought all the members.
  double largest = 0;
  for (std::size_t index = 1; index < history.cohorts.size(); ++index)
    largest = std::max(largest, history.cohorts[index].count);
  const auto hasMembers = [&](const Cohort& cohort) { return cohort.count * 50 > largest; };
  if (std::ranges::count_if(history.cohorts, hasMembers) >= 3) return true;
  if (history.births.empty()) return false;
  const std::uint64_t newest = history.births.back().timeMs;
  return newest >= verdict.since.timeMs + shortestSpanMs && newest * 5 >= history.last().at.timeMs;
}

/// Whether far more members date from the start than came since at their pace. The later ones may then only
/// have taken the place of earlier ones, as the values of a table do.
bool wasFullAtStart(const HolderHistory& history, const Ages& ages) {
  const double old = ages.born.at(ages.from);
  const double added = ages.born.end() - old;
  const bool isSampled = history.births.size() >= kFewestSamples;
  // Members may be references to old objects that many share, while all else in the holder is new.
  if (isSampled && history.isMostlyBornAfter(static_cast<std::uint64_t>(ages.from))) return false;
  // The first snapshot may have come long after the start, which only samples then show.
  if (isSampled && !history.isMostlyBornAfter(static_cast<std::uint64_t>(ages.from / 4)) && old * 2 > added)
    return true;
  return old > added && old / ages.from > 1.5 * added / (ages.now - ages.from);
}

}  // namespace

std::optional<Ages> agesIn(const HolderHistory& history) {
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

bool mostlyLive(const HolderHistory& history) {
  return history.siteSurvival.value_or(0) >= 0.6 && history.births.size() >= kFewestSamples;
}

bool usuallyLive(const HolderHistory& history) {
  return mostlyLive(history) && history.siteSurvival >= 0.8;
}

Verdict judgeAges(const HolderHistory& history) {
  const Reading& last = history.last();
  const std::optional<Ages> ages = agesIn(history);
  if (!ages || last.count == 0) return {Reason::AgesUnknown};
  const double start = ages->oldestAfter(ages->from);
  const double added = ages->born.end() - ages->born.at(ages->areYoung() ? start : ages->from);
  const Reason standing = history.predatesRecorder ? Reason::AgesUnknown : Reason::BornAtStart;
  if (added < kFewest) return {standing};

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
    verdict.reason = late == 0 && ages->born.at(ages->from) > added ? standing : Reason::Slowed;
  } else if ((ages->areYoung() && !usuallyLive(history)) || (early * 4 < late && !usuallyLive(history))) {
    verdict.reason = Reason::BornJustNow;
  } else if (thin > mayBeThin || !cameOnSeveralOccasions(history, verdict, ages->areYoung())) {
    verdict.reason = Reason::MayBeLoading;
  } else if (wasFullAtStart(history, *ages)) {
    verdict.reason = Reason::MayBeReplacing;
  }
  return verdict;
}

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
  if ((!isEven(byWork) && !isEven(byTime)) || wasFullAtStart(history, *ages)) return std::nullopt;
  return Verdict{
      Reason::SomeAlwaysStay,
      static_cast<std::uint64_t>(added),
      false,
      0,
      {static_cast<std::uint64_t>(ages->time.at(ages->from)), static_cast<std::uint64_t>(ages->from)}};
}

}  // namespace gcdump::evidence
