// The evidence of one recorded dump: when a holder's members were born. Only the judge uses it.
#pragma once

#include <algorithm>
#include <cmath>

#include "analyzer/verdict/judge.hpp"

namespace gcdump::evidence {

/// Fewer members than this show nothing.
inline constexpr double kFewest = 3;
/// Members that got so much larger are worth a look, and eight times as much is beyond any swing.
inline constexpr double kManyBytes = 1'000'000;
inline constexpr std::size_t kFewestSamples = 6;
/// Growth that has fallen below this share of its earlier pace is levelling off.
inline constexpr double kSlowedPace = 1.0 / 3;

inline double real(std::uint64_t number) {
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
std::optional<Ages> agesIn(const HolderHistory& history);

/// What became of the other objects from the members' allocation sites.
bool usuallyDie(const HolderHistory& history);
bool mostlyLive(const HolderHistory& history);
bool usuallyLive(const HolderHistory& history);

/// What the last dump says by itself.
Verdict judgeAges(const HolderHistory& history);
/// What stayed of each interval between snapshots, if that is about as much of the old ones as of the recent.
/// It shows a leak under traffic that is far larger. The last interval is left out, as its members may be in
/// flight.
std::optional<Verdict> judgeSediment(const HolderHistory& history);

}  // namespace gcdump::evidence
