#include "analyzer/findings/holder_findings.hpp"

#include "analyzer/findings/bugs.hpp"
#include "analyzer/findings/suspect_finding.hpp"
#include "analyzer/text/figures.hpp"

namespace gcdump {
namespace {

/// A library's own caches and pools warm up with the load, so it takes this many times the evidence.
constexpr std::uint64_t kLibraryFactor = 10;
/// And this many bytes, or a hundredth of a small heap.
constexpr std::uint64_t kLibraryLeastBytes = 100'000;
/// Any plain collection may be a small table that fills, or one that is swept now and then.
constexpr std::uint64_t kFloorOfCollection = 50;
constexpr std::uint64_t kFloorOfTableByAges = 80;
constexpr std::uint64_t kFloorBytesOfCollection = 32'000;
constexpr std::uint64_t kLeastBytesOfCollection = 16'000;
/// A source that cannot tell which members expire takes this many times the swing.
constexpr std::uint64_t kBlindFactor = 4;
/// A holder is heavy if it gained a tenth of the heap, and this much.
constexpr std::uint64_t kLeastHeavyBytes = 100'000;
/// Undecided growth is a warning from this share of all growth on.
constexpr std::int64_t kRealShare = 10;
constexpr std::int64_t kLibraryWarningBytes = 4'000'000;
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
    for (const Account& account : ledger_.accounts()) {
      allGrowth_ += std::max<std::int64_t>(account.growth(), 0);
      allBytes_ += account.sizeIn(ledger_.dumps() - 1);
    }
  }

  std::size_t run() {
    std::vector<AccountId> candidates = judgeAll();
    std::ranges::stable_sort(candidates, std::greater{}, [&](AccountId id) {
      return std::pair(inquiry_.verdicts[id].isLeak(), ledger_.accounts()[id].bytesAtStake());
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
    for (Suspect& suspect : joinBugs(inquiry_, std::move(suspects))) {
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

  HolderHistory historyOf(HolderId holder) const {
    HolderHistory history = ledger_.historyOf(holder);
    if (!inquiry_.snapshot.provenance.has(Fact::FieldFacts)) history.expected.swing *= kBlindFactor;
    if (inquiry_.options.isSettled) history.expected.swing = history.expected.floor /= 2;
    history.expected.heavyBytes = std::max(kLeastHeavyBytes, allBytes_ / 10);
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
      const bool hasDoubled = isSeries() && hasGrown && history.last().count >= 2 * history.first().count;
      if (verdict.isSuspect() || (hasDoubled && verdict.reason == Reason::Replaced) ||
          (isCrowd && (hasGrown || verdict.state() == State::TurningOver)) || isDominant(id))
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
    const std::uint64_t bytes = ledger_.accounts()[id].sizeIn(ledger_.dumps() - 1);
    if (inquiry_.snapshot.process.memoryEnd != MemoryEnd::None) return bytes * 5 >= allBytes_;
    return !isSeries() && allBytes_ >= kLargeHeapBytes && bytes * 2 >= allBytes_;
  }

  bool holdsProgramsCode(const Suspect& suspect) const {
    return !suspect.callback.empty() || inquiry_.traits.isProgramType(tree_.shapes[suspect.victim()].type);
  }

  /// Whether both the field and its objects are a library's, as those are that it keeps for each thread.
  bool isLibrarysOwn(const Suspect& suspect) const {
    return !inquiry_.traits.isProgramField(tree_.holders[suspect.holder].field) &&
           !holdsProgramsCode(suspect) && !inquiry_.typeNameOf(suspect.victim()).starts_with("System.");
  }

  /// The members may be replaced while what they carry stays, as when a loop sets one timer after another, or
  /// a retry queues a copy of its envelope.
  void judgeWhatIsCarried(Suspect& suspect) const {
    std::vector<ShapeId> shapes = {suspect.victim()};
    const bool holdsProgramsMembers = inquiry_.traits.isProgramType(tree_.shapes[suspect.member()].type);
    if (holdsProgramsMembers && suspect.verdict.reason == Reason::Replaced)
      std::ranges::copy(inquiry_.childrenOf(suspect.member()), std::back_inserter(shapes));
    for (const ShapeId shape : shapes) {
      const HolderId carried = tree_.shapes[shape].holder;
      if (carried == suspect.holder || ledger_.accountOf(shape) != suspect.account) continue;
      HolderHistory history = historyOf(carried);
      history.expected = suspect.history.expected;
      for (std::size_t dump = 0; dump < ledger_.dumps() && holdsProgramsMembers; ++dump)
        history.readings[dump].bytes = suspect.history.readings[dump].bytes;
      const Verdict verdict = judge(history);
      if (verdict.reason != Reason::OldOnesStay ||
          addedMembers(suspect.history) * 2 < addedMembers(history) ||
          addedMembers(history) * 2 < addedMembers(suspect.history))
        continue;
      suspect.verdict = verdict;
      return;
    }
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
    suspect.pattern.isOnlyWarning |= suspect.pattern.isTimer() && !suspect.pattern.isRegistration;
  }

  void judgeInContext(Suspect& suspect) const {
    suspect.history = historyOf(suspect.holder);
    Expectations& expected = suspect.history.expected;
    expected.limit = suspect.pattern.excuses() ? suspect.pattern.limit : suspect.declaredLimit;
    expected.usual = suspect.pattern.usual;
    expected.isHarmless = suspect.pattern.isHarmless;
    expected.isQueue = suspect.pattern.isQueue();
    expected.lifetimeMs = suspect.pattern.lifetimeMs;
    expected.mayLevelOff |= !suspect.pattern.isRegistration;
    // A pool takes its objects back when they are disposed.
    if (inquiry_.isPooled(suspect.member())) suspect.history.finished = 0;
    if (!suspect.isPrograms) {
      expected.floor *= kLibraryFactor;
      expected.swing *= kLibraryFactor;
      expected.leastBytes = std::min(kLibraryLeastBytes, inquiry_.series.after().totals.liveBytes / 100);
      expected.mayWarmUp = true;
    } else if ((suspect.pattern.isGeneric || !holdsProgramsCode(suspect)) && !inquiry_.options.isSettled) {
      expected.floor = kFloorOfCollection;
      // What a library's timers or registrations lead to swings with the traffic, so their bytes say little.
      if (suspect.pattern.isGeneric && !isLibrarysOwn(suspect)) expected.floorBytes = kFloorBytesOfCollection;
      expected.leastBytes = kLeastBytesOfCollection;
      if (suspect.pattern.isGeneric) expected.floorOfAges = kFloorOfTableByAges;
      expected.mayWarmUp = true;
    }
    // Sessions have timers, and live for a while.
    if (suspect.pattern.isTimer()) expected.floorOfAges = kFloorOfCollection;
    if (suspect.leftovers) expectOfTests(suspect);
    suspect.verdict = judge(suspect.history);
    if (suspect.verdict.state() == State::TurningOver) judgeWhatIsCarried(suspect);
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
    // A library's own timers and registrations come and go with the traffic.
    const bool isPrograms = suspect.isPrograms && pattern.usual == 0 &&
                            (suspect.name.isPrograms || holdsProgramsCode(suspect) || suspect.leftovers);
    const std::uint64_t halfFloor = suspect.history.expected.floor / 2;
    const std::uint64_t worthWarning =
        inquiry_.options.isSettled ? halfFloor : std::min(halfFloor, Expectations{}.floor);
    const bool isEnoughGrowth =
        isPrograms
            ? verdict.added >= worthWarning || growth >= static_cast<std::int64_t>(Expectations{}.floorBytes)
            : growth >= kLibraryWarningBytes;
    if (verdict.state() == State::Accumulating && isEnoughGrowth) return Severity::Warning;
    if (verdict.state() == State::Unclear && isRealShare && isEnoughGrowth && !verdict.isBelowFloor)
      return Severity::Warning;
    if (verdict.reason == Reason::MayBeReplacing && !isSeries() && isEnoughGrowth && !verdict.isBelowFloor)
      return Severity::Warning;
    const HolderHistory& history = suspect.history;
    const bool mayStillGrow = history.isMostlyBornAfter(history.last().at.work / 3) &&
                              history.siteSurvival.value_or(1) >= 0.8 && verdict.state() != State::Bounded;
    if (isDominant(suspect.account) && (verdict.reason == Reason::AgesUnknown || mayStillGrow))
      return Severity::Warning;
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

  /// One dump cannot show that a holder grows only with its owners. If those expire, it takes their verdict.
  bool comesWithPassingOwners(const Suspect& suspect) {
    if (isSeries()) return false;
    for (const AccountId account : accountsAbove(inquiry_, suspect)) {
      if (inquiry_.verdicts[account].reason != Reason::Expires) continue;
      inquiry_.verdicts[suspect.account] = inquiry_.verdicts[account];
      return true;
    }
    return false;
  }

  Inquiry& inquiry_;
  const Ledger& ledger_;
  const ShapeTree& tree_;
  std::int64_t allGrowth_ = 0;
  std::uint64_t allBytes_ = 0;
};

}  // namespace

std::size_t judgeHolders(Inquiry& inquiry) {
  return HolderJudge(inquiry).run();
}

}  // namespace gcdump
