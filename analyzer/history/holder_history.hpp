// All that the judge is told about one holder: numbers, and no names.
#pragma once

#include <algorithm>
#include <optional>
#include <vector>

#include "dumpfmt/model/history.hpp"

namespace gcdump {

/// From so many snapshots on, they tell how old members are.
inline constexpr std::size_t kFewestSnapshots = 4;

/// A holder in one dump.
struct Reading {
  std::uint64_t count = 0;  ///< Its members: items, subscribers, nodes, or stretches of a buffer.
  std::uint64_t bytes = 0;  ///< With all that they hold.
  /// Without HolderHistory::knowsWork, the work only numbers the dumps.
  Moment at;
  /// With HolderHistory::knowsSurvival: how many of these members the last dump still has.
  std::uint64_t stillThere = 0;
};

/// The members of the last dump that came after one snapshot and by the next.
struct Cohort {
  Moment until;
  double count = 0;
};

/// Members that had lasted long enough to be no traffic, and how many of them the last dump still has.
struct Veterans {
  std::uint64_t count = 0;
  std::uint64_t stillThere = 0;

  std::uint64_t gone() const { return count - std::min(count, stillThere); }
};

/// In a test run: the members that were made while tests ran, and during how many separate tests.
struct Occasions {
  /// So many show that the same code adds more when it runs again. A table that is filled once may take a
  /// few, because other tests start meanwhile.
  static constexpr std::uint64_t kRepeated = 4;

  std::uint64_t tests = 0;
  std::uint64_t members = 0;
};

/// What counts as much for a holder, and what is known to stop it.
struct Expectations {
  /// The size floor: fewer new members than this, with fewer than `floorBytes`, are no more than a warning.
  std::uint64_t floor = 10;
  std::uint64_t floorBytes = 1'000'000;
  /// Nor are up to ten times as many with fewer bytes than this, or any in a holder that shrank.
  std::uint64_t leastBytes = 0;
  /// Whether these floors allow for a warm-up. A third of them then does, where members came evenly all
  /// along.
  bool mayWarmUp = false;
  /// A small table whose entries are replaced now and then has members of all ages too. So where only ages
  /// speak, and no dumps saw the members last, it takes so many, or 1.6 times `floorBytes`.
  std::uint64_t floorOfAges = 0;
  /// By how much the count of a healthy holder may rise. It matters where survival is unknown.
  std::uint64_t swing = 100;
  /// A holder that took in so many bytes on several occasions, and kept them, is past every floor.
  std::uint64_t heavyBytes = UINT64_MAX;
  std::uint64_t limit = 0;  ///< The most members that it takes, or 0.
  /// As many as a high load or a large program explains, or 0. Unlike a limit, it does not excuse a heavy
  /// holder.
  std::uint64_t usual = 0;
  bool isHarmless = false;
  /// Its members leave in the order in which they came, so none stays behind while later ones go.
  bool isQueue = false;
  std::uint64_t lifetimeMs = 0;  ///< After which a member goes by itself, or 0.
  /// False where whatever was added should have gone again, however long ago the last one came.
  bool mayLevelOff = true;
};

struct HolderHistory {
  std::vector<Reading> readings;  ///< Oldest first. Never empty.
  bool knowsWork = false;
  bool knowsSurvival = false;
  /// Those that had lasted for a third of a series, two thirds into it. If these leave too, the holder drops
  /// its oldest.
  Veterans veterans;
  /// Those of the first dump that had come in the first half of the snapshots before it.
  Veterans elders;
  /// Most members go by themselves. The counts leave those out, and the bytes do not.
  bool hasExpiringMembers = false;

  /// One for each snapshot that the recorder took, whether or not its dump is at hand. The first takes in all
  /// that came before it.
  std::vector<Cohort> cohorts;
  /// Of the sampled objects among the members and what they hold, oldest first.
  std::vector<Birth> births;
  /// Most members were there when the recorder was attached, and may have come at any time before.
  bool predatesRecorder = false;
  /// The share of the objects from those allocation sites that is still alive, where samples tell.
  std::optional<double> siteSurvival;
  /// How many members say themselves that they were disposed.
  std::uint64_t finished = 0;
  /// Where it is known, the judge goes by this, and not by when the dumps fell.
  std::optional<Occasions> occasions;
  /// With that: most members are numbers, or objects that are older than their place in this holder.
  bool areUndated = false;

  Expectations expected;

  bool isSeries() const { return readings.size() > 1; }
  const Reading& first() const { return readings.front(); }
  const Reading& last() const { return readings.back(); }
  /// By the sampled births, and so by bytes.
  bool isMostlyBornAfter(std::uint64_t work) const {
    double balance = 0;
    for (const Birth& birth : births)
      balance += static_cast<double>(birth.weight) * (birth.work > work ? 1 : -1);
    return balance > 0;
  }
};

}  // namespace gcdump
