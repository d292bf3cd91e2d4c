// The one function that says whether a holder leaks. docs/verdict.md explains it.
#pragma once

#include "analyzer/history/holder_history.hpp"

namespace gcdump {

enum class State : std::uint8_t { Accumulating, Unclear, TurningOver, Levelled, Bounded, Standing };

/// The evidence that decided. Each belongs to one state, and they are listed by state.
enum class Reason : std::uint8_t {
  OldOnesStay,
  CountRises,
  BytesRise,
  BornAllAlong,
  SomeAlwaysStay,
  LeftByTests,
  Finished,

  SurvivalUnknown,
  Paused,
  MayBeLoading,
  MayBeReplacing,
  MembersGrew,

  Replaced,
  BornJustNow,

  Slowed,

  UnderLimit,
  Usual,
  Harmless,
  Expires,

  Unchanged,
  Shrank,
  BornAtStart,
  AgesUnknown,
};

struct Verdict {
  Reason reason = Reason::Unchanged;
  /// The members that came and stayed, between the dumps or since `since`.
  std::uint64_t added = 0;
  bool isBelowFloor = false;
  std::uint64_t tests = 0;  ///< That left them, in a test run.
  /// From when the evidence runs, on the clock of the readings.
  Moment since;
  /// How fast the holder's bytes grew since then. 0 where the time is unknown.
  double bytesPerMinute = 0;
  std::uint64_t limit = 0;  ///< As expected.
  bool isHeavy = false;     ///< See Expectations::heavyBytes.

  State state() const;
  bool isLeak() const { return state() == State::Accumulating && !isBelowFloor; }
  bool isSuspect() const { return state() <= State::Unclear; }
};

Verdict judge(const HolderHistory& history);

}  // namespace gcdump
