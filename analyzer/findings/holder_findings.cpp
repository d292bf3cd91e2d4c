#include "analyzer/findings/holder_findings.hpp"

#include <numeric>
#include <set>

#include "analyzer/findings/suspect_finding.hpp"
#include "analyzer/holders/shape_path.hpp"
#include "analyzer/text/figures.hpp"
#include "analyzer/text/type_names.hpp"

namespace gcdump {
namespace {

/// A library's own caches and pools warm up with the load, so it takes this many times the evidence.
constexpr std::uint64_t kLibraryFactor = 10;
/// And this many bytes, or a hundredth of a small heap.
constexpr std::uint64_t kLibraryLeastBytes = 100'000;
/// Any plain collection may be a small table that fills, or one that is swept now and then.
constexpr std::uint64_t kFloorOfCollection = 50;
constexpr std::uint64_t kFloorBytesOfCollection = 32'000;
constexpr std::uint64_t kLeastBytesOfCollection = 16'000;
/// A source that cannot tell which members expire takes this many times the swing.
constexpr std::uint64_t kBlindFactor = 4;
/// Undecided growth is a warning from this share of all growth on.
constexpr std::int64_t kRealShare = 10;
constexpr std::int64_t kLibraryWarningBytes = 4'000'000;
constexpr std::uint64_t kFewOwners = 3;
/// From so many members on, one dump is searched for patterns that warn, whoever's they are.
constexpr std::uint64_t kCrowd = 100;
/// A holder with half of a heap of this size is worth a finding even if nothing shows that it grows.
constexpr std::uint64_t kLargeHeapBytes = 32'000'000;

std::int64_t addedMembers(const HolderHistory& history) {
  return changeBetween(history.first().count, history.last().count);
}

class HolderJudge {
 public:
  explicit HolderJudge(Inquiry& inquiry) : inquiry_(inquiry), ledger_(inquiry.ledger), tree_(inquiry.tree) {
    for (const Account& account : ledger_.accounts())
      allGrowth_ += std::max<std::int64_t>(account.growth(), 0);
  }

  std::size_t run() {
    std::vector<AccountId> candidates = judgeAll();
    std::ranges::stable_sort(candidates, std::greater{}, [&](AccountId id) {
      return std::pair(inquiry_.verdicts[id].isLeak(), bytesAtStake(id));
    });
    // Each costs a few scans of the heap.
    const std::size_t examined =
        std::min(candidates.size(),
                 std::max<std::size_t>(100, 1'000'000'000 / (inquiry_.snapshot.objects.size() + 1)));
    std::vector<Suspect> suspects;
    for (const AccountId account : std::span(candidates).first(examined)) {
      for (Suspect& suspect : examineEachKind(inquiry_, ledger_.accounts()[account].holder)) {
        judgeInContext(suspect);
        if (const std::optional<Severity> severity = severityOf(suspect)) {
          suspect.finding.severity = *severity;
          suspects.push_back(std::move(suspect));
        }
      }
    }
    std::erase_if(suspects, [&](const Suspect& suspect) { return comesWithPassingOwners(suspect); });
    for (Suspect& suspect : joinBugs(std::move(suspects))) {
      const Severity severity = suspect.finding.severity;
      suspect.finding = describeSuspect(inquiry_, suspect);
      suspect.finding.severity = severity;
      if (hasOtherOwners(suspect)) continue;
      inquiry_.blame(suspect.members);
      inquiry_.suspects.push_back(std::move(suspect));
    }
    return std::ranges::count_if(std::span(candidates).subspan(examined),
                                 [&](AccountId id) { return inquiry_.verdicts[id].isLeak(); });
  }

 private:
  bool isSeries() const { return ledger_.dumps() > 1; }

  std::int64_t bytesAtStake(AccountId id) const {
    const Account& account = ledger_.accounts()[id];
    return isSeries() ? account.growth() : static_cast<std::int64_t>(account.bytes.back());
  }

  HolderHistory historyOf(HolderId holder) const {
    HolderHistory history = ledger_.historyOf(holder);
    if (!inquiry_.snapshot.provenance.has(Fact::FieldFacts)) history.expected.swing *= kBlindFactor;
    if (inquiry_.options.isSettled) history.expected.swing = history.expected.floor /= 2;
    // In a test run, subscribers that stayed show only once it is known what they are.
    history.expected.mayLevelOff = inquiry_.series.positions.empty();
    return history;
  }

  /// With the most sensitive expectations. Returns the accounts that a closer look may make a finding of.
  std::vector<AccountId> judgeAll() {
    std::vector<AccountId> candidates;
    for (const AccountId id : ledger_.accounts().ids()) {
      const HolderId holder = ledger_.accounts()[id].holder;
      const HolderHistory history = isSome(holder) ? historyOf(holder) : HolderHistory{{{}}};
      const Verdict& verdict =
          inquiry_.verdicts[inquiry_.verdicts.add(isSome(holder) ? judge(history) : Verdict{Reason::Shrank})];
      if (!isSome(holder) || tree_.holders[holder].kind == HolderKind::Frozen) continue;
      const bool isCrowd = history.last().count >= kCrowd || (!isSeries() && holdsProgramsObjects(holder));
      const bool hasGrown =
          !isSeries() || addedMembers(history) >= static_cast<std::int64_t>(history.expected.floor);
      if (verdict.isSuspect() || (isCrowd && (hasGrown || verdict.state() == State::TurningOver)) ||
          isDominant(id))
        candidates.push_back(id);
    }
    return candidates;
  }

  bool holdsProgramsObjects(HolderId holder) const {
    return std::ranges::any_of(ledger_.shapesOf(holder), [&](ShapeId shape) {
      return tree_.shapes[shape].count > 2 && inquiry_.traits.isProgramType(tree_.shapes[shape].type);
    });
  }

  /// In one dump: whether the account is the reason why memory ran out, or may be about to.
  bool isDominant(AccountId id) const {
    const std::uint64_t live = inquiry_.series.after().totals.liveBytes;
    const std::uint64_t bytes = ledger_.accounts()[id].bytes.back();
    if (inquiry_.snapshot.process.memoryEnd != MemoryEnd::None) return bytes * 5 >= live;
    return !isSeries() && live >= kLargeHeapBytes && bytes * 2 >= live;
  }

  void expectOfTests(Suspect& suspect) const {
    HolderHistory& history = suspect.history;
    history.occasions = suspect.leftovers->occasions;
    // Lists that came each with its owner are the affair of whoever holds the owners.
    const std::uint64_t lists = ledger_.holdingOf(suspect.holder, ledger_.dumps() - 1).starts;
    if (tree_.holders[suspect.holder].kind == HolderKind::Links && suspect.pattern.holder.empty())
      history.occasions->tests -= std::min(history.occasions->tests, std::max<std::uint64_t>(lists, 1) - 1);
    // Each test brings a few new keys to any cache. Only one that most tests miss shows that keys do not
    // repeat.
    if (suspect.leftovers->haveRepeatableKeys)
      history.expected.floor = std::max(history.expected.floor, inquiry_.series.positions.back() / 2);
    // With no sign of the program's hand, a library's cache and a library's leak look the same.
    if (!suspect.isPrograms) history.expected.floor = UINT32_MAX;
    suspect.pattern.isOnlyWarning |= !suspect.isPrograms;
    // A count that rises with its owners is theirs to answer for.
    history.areUndated &= lists <= std::max<std::uint64_t>(ledger_.holdingOf(suspect.holder, 0).starts, 1);
    // The tests may have ended long before a delay or a timeout would have.
    suspect.pattern.isOnlyWarning |= suspect.pattern.rule == "timer" && !suspect.pattern.isRegistration;
  }

  void judgeInContext(Suspect& suspect) const {
    suspect.history = historyOf(suspect.holder);
    Expectations& expected = suspect.history.expected;
    expected.limit = suspect.pattern.limit != 0 ? suspect.pattern.limit : suspect.declaredLimit;
    expected.lifetimeMs = suspect.pattern.lifetimeMs;
    expected.mayLevelOff |= !suspect.pattern.isRegistration;
    // A pool takes its objects back when they are disposed.
    if (inquiry_.isPooled(suspect.member())) suspect.history.finished = 0;
    const bool holdsProgramsCode =
        !suspect.callback.empty() || inquiry_.traits.isProgramType(tree_.shapes[suspect.victim()].type);
    if (!suspect.isPrograms) {
      expected.floor *= kLibraryFactor;
      expected.swing *= kLibraryFactor;
      expected.leastBytes = std::min(kLibraryLeastBytes, inquiry_.series.after().totals.liveBytes / 100);
      expected.mayWarmUp = true;
    } else if ((suspect.pattern.isGeneric || !holdsProgramsCode) && !inquiry_.options.isSettled) {
      expected.floor = kFloorOfCollection;
      // What a library's timers or registrations lead to swings with the traffic, so their bytes say little.
      if (suspect.pattern.isGeneric) expected.floorBytes = kFloorBytesOfCollection;
      expected.leastBytes = kLeastBytesOfCollection;
      expected.mayWarmUp = true;
    }
    if (suspect.leftovers) expectOfTests(suspect);
    suspect.verdict = judge(suspect.history);
    // The members may be replaced while what they carry stays, as when a loop sets one timer after another.
    const HolderId carried = tree_.shapes[suspect.victim()].holder;
    if (suspect.verdict.state() == State::TurningOver && carried != suspect.holder &&
        ledger_.accountOf(suspect.victim()) == suspect.account) {
      HolderHistory ofVictims = historyOf(carried);
      ofVictims.expected = expected;
      const Verdict verdict = judge(ofVictims);
      if (verdict.reason == Reason::OldOnesStay &&
          addedMembers(suspect.history) * 2 >= addedMembers(ofVictims))
        suspect.verdict = verdict;
    }
    inquiry_.verdicts[suspect.account] = suspect.verdict;
  }

  /// Nothing for what only goes into the ledger.
  std::optional<Severity> severityOf(const Suspect& suspect) const {
    const Verdict& verdict = suspect.verdict;
    const Pattern& pattern = suspect.pattern;
    const bool hasRunOut = inquiry_.snapshot.process.memoryEnd != MemoryEnd::None;
    if (verdict.isLeak() || (hasRunOut && isDominant(suspect.account)))
      return pattern.isOnlyWarning ? Severity::Warning : Severity::Leak;
    const std::int64_t growth = ledger_.accounts()[suspect.account].growth();
    const bool isRealShare = growth > 0 && growth * kRealShare >= allGrowth_;
    const bool isWorthDeciding = suspect.isPrograms ? !verdict.isBelowFloor : growth >= kLibraryWarningBytes;
    const std::uint64_t halfFloor = suspect.history.expected.floor / 2;
    const std::uint64_t worthWarning =
        inquiry_.options.isSettled ? halfFloor : std::min(halfFloor, Expectations{}.floor);
    if (verdict.state() == State::Accumulating && suspect.isPrograms && verdict.added >= worthWarning)
      return Severity::Warning;
    if (verdict.state() == State::Unclear && isRealShare && isWorthDeciding) return Severity::Warning;
    if (isDominant(suspect.account) && verdict.reason == Reason::AgesUnknown) return Severity::Warning;
    // A pattern knows how many are too many. Where dumps show how they got there, only a bounded one still
    // matters.
    const bool isOpen = isSeries() ? pattern.limit != 0 || verdict.reason == Reason::Expires
                                   : verdict.state() != State::TurningOver || pattern.limit != 0;
    std::uint64_t victims = 0;
    for (const ShapeId shape : suspect.victims) victims += tree_.shapes[shape].count;
    const bool isEnough =
        victims >= kCrowd || inquiry_.traits.isProgramType(tree_.shapes[suspect.victim()].type);
    if (isOpen && pattern.warnFrom != 0 && victims >= pattern.warnFrom && isEnough) return Severity::Warning;
    return std::nullopt;
  }

  /// A few subscribers that stand still, and that something else keeps alive anyway, are no finding.
  static bool hasOtherOwners(const Suspect& suspect) {
    const Finding& finding = suspect.finding;
    return suspect.verdict.state() != State::Accumulating && suspect.history.readings.size() == 1 &&
           finding.count < kCrowd && suspect.pattern.warnFrom != 0 &&
           finding.bytesFreedAlone * 4 < finding.bytesFreedTogether * 3;
  }

  /// The accounts that most of the suspect's members lie below, with their owners.
  std::set<AccountId> accountsAbove(const Suspect& suspect) const {
    std::map<AccountId, std::uint64_t> counts;
    std::uint64_t members = 0;
    // One owner is a place of its own, whatever the search passed on its way there.
    if (ledger_.holdingOf(suspect.holder, ledger_.dumps() - 1).starts < kFewOwners) return {};
    for (const ShapeId shape : suspect.members) {
      members += tree_.shapes[shape].count;
      std::set<AccountId> accounts;
      for (const ShapeId step : shapesAbove(tree_, shape)) accounts.insert(ledger_.accountOf(step));
      for (const AccountId account : accounts) counts[account] += tree_.shapes[shape].count;
    }
    std::set<AccountId> above;
    for (const auto& [account, count] : counts) {
      if (count * 2 >= members && account != suspect.account) above.insert(account);
    }
    return above;
  }

  /// One dump cannot show that a holder grows only with its owners. If those expire, it takes their verdict.
  bool comesWithPassingOwners(const Suspect& suspect) {
    if (isSeries()) return false;
    for (const AccountId account : accountsAbove(suspect)) {
      if (inquiry_.verdicts[account].reason != Reason::Expires) continue;
      inquiry_.verdicts[suspect.account] = inquiry_.verdicts[account];
      return true;
    }
    return false;
  }

  /// Those above it, and those to which most of its members are booked.
  std::set<AccountId> accountsAround(const Suspect& suspect) const {
    constexpr std::size_t kContainersToAsk = 64;
    const Holding& holding = ledger_.holdingOf(suspect.holder, ledger_.dumps() - 1);
    const std::uint64_t members = tree_.shapes[suspect.member()].count;
    std::set<AccountId> around = accountsAbove(suspect);
    // What its members or its containers refer to may be booked elsewhere.
    std::vector<ShapeId> asked = suspect.members;
    std::ranges::copy_if(ledger_.shapesOf(suspect.holder), std::back_inserter(asked), [&](ShapeId shape) {
      return inquiry_.traits.isContainer(tree_.shapes[shape].type);
    });
    std::map<AccountId, std::set<ObjectId>> targets;
    for (const ShapeId shape : evenSample(asked, kContainersToAsk)) {
      if (tree_.shapes[shape].count * 4 < members && inquiry_.kindOf(shape) != TypeKind::Array) continue;
      for (const ObjectId source :
           evenSample(objectsOf(inquiry_.heap, std::span(&shape, 1)), kContainersToAsk)) {
        const std::span<const ObjectId> all = inquiry_.snapshot.objects.targetsOf(source);
        for (std::size_t index = 0; index < all.size(); index += all.size() / kContainersToAsk | 1)
          targets[ledger_.accountOf(tree_.shapeOf[all[index]])].insert(all[index]);
      }
    }
    const auto sources = std::min<std::uint64_t>(std::max(holding.objects, holding.items), kContainersToAsk);
    for (const auto& [account, objects] : targets) {
      if (objects.size() * 3 >= sources && objects.size() > 2) around.insert(account);
    }
    return around;
  }

  /// Holders that lie inside each other, share their members or have one name are one bug.
  std::vector<Suspect> joinBugs(std::vector<Suspect> suspects) const {
    std::vector<std::set<AccountId>> around;
    std::vector<std::string> titles;
    for (const Suspect& suspect : suspects) {
      around.push_back(suspects.size() > 1 ? accountsAround(suspect) : std::set<AccountId>{});
      // One field of a library's generic class is one place, whatever its type arguments.
      titles.push_back(suspect.isPrograms ? suspect.title() : withoutTypeArguments(suspect.title()));
    }
    std::vector<std::size_t> bug(suspects.size());
    std::iota(bug.begin(), bug.end(), 0);
    for (std::size_t one = 0; one < suspects.size(); ++one) {
      for (std::size_t other = 0; other < suspects.size(); ++other) {
        const bool areKinds = titles[one] == titles[other] && suspects[one].leftovers &&
                              suspects[one].pattern.isRegistration &&
                              suspects[one].callback != suspects[other].callback;
        if (areKinds || suspects[one].account == suspects[other].account) continue;
        if (titles[one] == titles[other] || around[one].contains(suspects[other].account))
          std::ranges::replace(bug, std::size_t{bug[one]}, std::size_t{bug[other]});
      }
    }
    // The head of a bug is where a reader can best get at it: the outermost, and the program's own.
    const auto rank = [&](std::size_t index) {
      const Suspect& each = suspects[index];
      const Holding& holding = ledger_.holdingOf(each.holder, ledger_.dumps() - 1);
      const bool isOutermost = holding.starts * 4 < std::max(holding.objects, holding.items) &&
                               holding.starts < each.verdict.added;
      return std::tuple(each.finding.severity == Severity::Leak,
                        isOutermost && ledger_.holdingOf(each.holder, 0).starts * 2 >= holding.starts,
                        !each.pattern.isGeneric, each.name.isPrograms,
                        tree_.holders[each.holder].kind != HolderKind::Links, holding.starts < kFewOwners,
                        bytesAtStake(each.account));
    };
    std::map<std::size_t, std::vector<std::size_t>> groups;
    for (std::size_t index = 0; index < suspects.size(); ++index) groups[bug[index]].push_back(index);
    std::vector<Suspect> heads;
    for (const auto& [id, group] : groups) {
      const std::size_t head = std::ranges::max(group, {}, rank);
      for (const std::size_t index : group) {
        if (index == head) continue;
        const Suspect& other = suspects[index];
        suspects[head].followers.push_back(other.account);
        if (other.title() != suspects[head].title() ||
            inquiry_.typeNameOf(other.victim()) != inquiry_.typeNameOf(suspects[head].victim()))
          continue;
        std::ranges::copy(other.members, std::back_inserter(suspects[head].members));
        std::ranges::copy(other.victims, std::back_inserter(suspects[head].victims));
      }
      heads.push_back(std::move(suspects[head]));
    }
    return heads;
  }

  Inquiry& inquiry_;
  const Ledger& ledger_;
  const ShapeTree& tree_;
  std::int64_t allGrowth_ = 0;
};

}  // namespace

std::size_t judgeHolders(Inquiry& inquiry) {
  return HolderJudge(inquiry).run();
}

}  // namespace gcdump
