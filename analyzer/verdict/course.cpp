#include "analyzer/verdict/course.hpp"

namespace gcdump::evidence {
namespace {

/// Whether growth has levelled off, given what came before and after a share of the work.
bool hasSlowed(double early, double late, double share) {
  return late / (1 - share) < early / share * kSlowedPace;
}

class SeriesJudge {
 public:
  explicit SeriesJudge(const HolderHistory& history)
      : history_(history),
        readings_(history.readings),
        added_(real(history.last().count) - real(history.first().count)),
        addedBytes_(real(history.last().bytes) - real(history.first().bytes)) {}

  Verdict judge() const {
    Reason decided = reason();
    if ((decided == Reason::MembersGrew || decided == Reason::SurvivalUnknown) && getsHeavier(history_))
      decided = Reason::BytesRise;
    return {decided, static_cast<std::uint64_t>(std::max(added_, 0.0)), false, 0, history_.first().at};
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
      if (addedBytes_ >= std::min(kManyBytes, real(history_.expected.heavyBytes)) &&
          left * 2 <= real(then.count))
        return Reason::MembersGrew;
      if (left * 10 > real(then.count)) return Reason::Replaced;
      return added_ <= -kFewest ? Reason::Shrank : Reason::Unchanged;
    }
    if (left * 2 > real(then.count) || left > added_) return Reason::Replaced;
    const std::optional<Ages> ages = agesIn(history_);
    // What was loaded at the start stays whatever comes later. What came after it, and stayed, is a sign.
    const double sediment = history_.cohorts.empty() ? 0 : bornByFirstDump() - history_.cohorts.front().count;
    const bool hasSediment =
        hasWitness && sediment * 4 >= added_ / real(readings_.size() - 1) && sediment >= left * 4 + kFewest;
    // Identity has counted what the few samples only estimate, so they need no more than lean its way.
    const bool wereSeenToLast = hasWitness && left * 5 <= real(then.count) && mostlyLive(history_);
    const bool areYoung = ages && ages->areYoung() && !usuallyLive(history_) && !wereSeenToLast &&
                          (!hasSediment || !ages->areSampled || usuallyDie(history_));
    if (areYoung && (usuallyDie(history_) || left * 5 > real(then.count))) return Reason::BornJustNow;
    if (history_.expected.mayLevelOff) {
      if (const std::optional<Reason> slowing = levellingOff()) return *slowing;
    }
    if (readings_.size() == 2 && history_.expected.mayLevelOff && cameAtOnce()) return Reason::MayBeLoading;
    // Members that were there before, in another holder, show no more than a count does.
    const double newborn = real(history_.last().count) - bornByFirstDump();
    const bool areNew = newborn * 4 >= added_;
    // Where their like usually dies, and many of the old ones leave, it takes more to show that some stay.
    const bool mayBeTraffic =
        !hasSediment && usuallyDie(history_) && (!ages || (!ages->areSampled && left * 3 > added_));
    if (hasWitness ? areNew && !areYoung && !mayBeTraffic : ages && usuallyLive(history_))
      return Reason::OldOnesStay;
    // One rise proves nothing where other evidence speaks against it.
    const bool isDoubtful = !areNew || areYoung || usuallyDie(history_);
    return risesBeyondChance() && (!isDoubtful || readings_.size() > 2) ? Reason::CountRises
                                                                        : Reason::SurvivalUnknown;
  }

  /// Whether all sampled births fell into a small part of the work between the dumps, as a table's do that is
  /// loaded on its first use.
  bool cameAtOnce() const {
    const std::vector<Birth>& births = history_.births;
    const double samples = real(births.size());
    if (samples < kFewest || real(births.front().work) <= workAt(0)) return false;
    const double share = real(births.back().work - births.front().work) / (workAt(1) - workAt(0));
    const double chanceIfSteady = samples * std::pow(share, samples - 1);
    return share < 0.1 && chanceIfSteady < 0.005;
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
    const auto bend = std::ranges::min_element(readings_.begin() + 1, readings_.end() - 1, {}, distance);
    const double share = (real(bend->at.work) - start) / (end - start);
    // A burst of traffic in that one dump must not pass for the level.
    const auto [low, high] = std::minmax(bend[-1].count, bend[1].count);
    const double early = real(std::clamp(bend->count, low, high)) - real(history_.first().count);
    if (!(share >= 0.1 && share <= 0.95) || !hasSlowed(early, added_ - early, share)) return std::nullopt;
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
    const Reading& lowest = *std::ranges::min_element(full, readings_.end(), {}, &Reading::count);
    const bool wasBurst = real(history_.last().count - lowest.count) * 3 > added_;
    return history_.knowsWork && readings_.end() - full > 2 && after * 4 >= before && !wasBurst &&
           added_ * after >= 3 * kFewest * before;
  }

  /// Snapshots between the two dumps tell the pace, though their files are not at hand.
  bool hasThinLateLayers() const {
    const std::optional<Ages> ages = agesIn(history_);
    const auto isBetween = [&](const Cohort& cohort) { return real(cohort.until.work) > workAt(0); };
    if (!ages || std::ranges::count_if(history_.cohorts, isBetween) < 4) return false;
    const double early = ages->born.at(workAt(0.6)) - ages->born.at(workAt(0));
    return hasSlowed(early, ages->born.end() - ages->born.at(workAt(0.6)), 0.6);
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

}  // namespace

bool getsHeavier(const HolderHistory& history) {
  const std::vector<Reading>& readings = history.readings;
  const double added = real(history.last().bytes) - real(history.first().bytes);
  if (added < std::max(real(history.expected.heavyBytes), kManyBytes) || history.hasExpiringMembers)
    return false;
  int rises = 0;
  for (std::size_t index = 1; index < readings.size(); ++index) {
    const double change = real(readings[index].bytes) - real(readings[index - 1].bytes);
    if (change * 10 < -added) return false;
    rises += static_cast<int>(change * 3 * real(readings.size()) >= added);
  }
  return rises >= 3 &&
         (real(history.last().bytes) - real(readings[(readings.size() - 1) / 2].bytes)) * 3 >= added;
}

Verdict judgeCourse(const HolderHistory& history) {
  return SeriesJudge(history).judge();
}

}  // namespace gcdump::evidence
