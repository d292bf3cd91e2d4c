// A closer look at one holder: what is in it, what it is called, and which pattern it fits.
#pragma once

#include "analyzer/findings/finding.hpp"
#include "analyzer/findings/leftovers.hpp"
#include "analyzer/history/ledger.hpp"
#include "analyzer/holders/naming.hpp"
#include "analyzer/patterns/pattern.hpp"

namespace gcdump {

struct Suspect {
  AccountId account{};
  HolderId holder{};
  /// The shapes of the type that piles up directly in the holder, such as a timer. The largest is first.
  std::vector<ShapeId> members;
  /// What should be gone: the members, or the program's own objects below them, such as a timer's state.
  std::vector<ShapeId> victims;
  HolderName name;
  /// Whether the program has a hand in it: its field, its objects, its callback, or a known misuse.
  bool isPrograms = false;
  /// The program's method that most members would call or resume, or "".
  std::string callback;
  Pattern pattern;
  /// What it, or its owner, declares as its limit, or 0.
  std::uint64_t declaredLimit = 0;
  /// In a test run. Where only some of the members are meant, these are they.
  std::optional<Leftovers> leftovers;
  std::vector<ObjectId> only;

  HolderHistory history;
  Verdict verdict;
  /// Other accounts that are the same bug.
  std::vector<AccountId> followers;
  Finding finding;

  const std::string& title() const { return pattern.holder.empty() ? name.text : pattern.holder; }
  ShapeId member() const { return members.front(); }
  ShapeId victim() const { return victims.front(); }
};

class Inquiry;

/// Fills in all above `history`. Costs a few scans of the heap.
Suspect examine(const Inquiry& inquiry, HolderId holder);
/// In a test run, the timers, subscribers or registrations of one holder give a suspect for each method that
/// many of them call, and one for the rest, so that none hides behind another. Any other holder gives one.
std::vector<Suspect> examineEachKind(const Inquiry& inquiry, HolderId holder);

}  // namespace gcdump
