#include "analyzer/history/ledger.hpp"

#include <cmath>
#include <map>

#include "analyzer/graph/type_traits.hpp"
#include "analyzer/history/identity.hpp"

namespace gcdump {
namespace {

/// An owner with fewer members than this has parts, not a collection that is worth a row.
constexpr std::uint64_t kMinMembersPerOwner = 8;
/// A request or a connection may come with a collection of this size.
constexpr std::uint64_t kMaxMembersOfNewOwner = 500;
constexpr std::uint64_t kCrowd = 200;
constexpr std::uint64_t kManyOwners = 10;
constexpr std::int64_t kMinOwnGrowth = 3;

std::uint64_t membersOf(const Holding& holding, bool inItems) {
  const std::uint64_t members = inItems ? holding.items : holding.objects;
  return members - std::min(members, holding.expiring);
}

/// Whether one owner has half of the members, or very many.
bool hasCrowdedOwner(const Holding& holding) {
  const std::uint64_t members = holding.isCountedInItems() ? holding.items : holding.objects;
  const std::uint64_t farAboveUsual =
      std::max(kCrowd, kMinMembersPerOwner * members / std::max<std::uint64_t>(holding.starts, 1));
  return holding.largest >= std::clamp(members / 2, 2 * kMinMembersPerOwner, farAboveUsual);
}

bool isCrowded(const Holding& holding) {
  // The length of each owner's one buffer is no crowd.
  if (holding.objects <= holding.starts && holding.isCountedInItems()) return hasCrowdedOwner(holding);
  const std::uint64_t members = holding.isCountedInItems() ? holding.items : holding.objects;
  return members >= kMinMembersPerOwner * std::max<std::uint64_t>(holding.starts, 2) ||
         hasCrowdedOwner(holding);
}

/// What was there before the recorder has no samples, so one at the very start stands for all of it.
void addBirthsBeforeAttaching(HolderHistory& history) {
  double sampled = 0;
  for (const Birth& birth : history.births) sampled += static_cast<double>(birth.weight);
  double older = static_cast<double>(history.last().bytes) / kBytesPerWork - sampled;
  if (!history.cohorts.empty()) {
    const double before = history.cohorts.front().count;
    older = sampled * before / std::max(static_cast<double>(history.last().count) - before, 1.0);
  }
  history.predatesRecorder = older >= sampled;
  if (older >= 1) history.births.push_back({0, 0, static_cast<std::uint64_t>(older)});
}

}  // namespace

std::vector<Cohort> cohortsOf(const Snapshot& snapshot, std::span<const AgeGroup> groups, double scale) {
  std::vector<Cohort> cohorts;
  for (const Moment& moment : snapshot.history.snapshots) cohorts.push_back({moment});
  for (const AgeGroup& group : cohorts.empty() ? groups.first(0) : groups)
    cohorts.rbegin()[std::min<std::ptrdiff_t>(group.age, std::ssize(cohorts) - 1)].count +=
        scale * static_cast<double>(group.objects);
  return cohorts;
}

Ledger::Ledger(const Series& series, bool countsNativeBytes)
    : series_(series),
      snapshot_(series.last.snapshot()),
      tree_(ShapeTree::of(series.last)),
      countsNativeBytes_(countsNativeBytes),
      accountOfHolder_(tree_.holders.size(), kNone<AccountId>),
      shapesByHolder_(tree_.holders.size()) {
  for (const ShapeId shape : tree_.shapes.ids()) shapesByHolder_[tree_.shapes[shape].holder].push_back(shape);
  for (const Summary& summary : series.summaries) {
    dumps_.push_back({&summary});
    match(dumps_.back());
  }
  for (const HolderId holder : tree_.holders.ids()) {
    if (!isPart(holder))
      accountOfHolder_[holder] = accounts_.add(
          {holder, "", std::vector<std::uint64_t>(dumps()), std::vector<std::uint64_t>(dumps())});
  }
  for (std::size_t index = 0; index < dumps(); ++index) book(index);
  sortSamples();
}

void Ledger::match(Dump& dump) const {
  if (dump.summary->provenance.has(Fact::Fields) != snapshot_.provenance.has(Fact::Fields)) {
    dump.estimate = series_.after().census.asOf(series_.last, [&](TypeId type) {
      const TypeSummary then = series_.typeIn(*dump.summary, snapshot_.types[type].name);
      const std::uint64_t now = series_.typeIn(series_.after(), snapshot_.types[type].name).bytes;
      // Several types may go by one name in a .gcdump.
      const double share = static_cast<double>(series_.last.totals().byType[type].liveBytes) /
                           static_cast<double>(std::max<std::uint64_t>(now, 1));
      return std::pair(then.count, static_cast<std::uint64_t>(static_cast<double>(then.bytes) * share));
    });
  }
  const auto& holdings = dump.census().holdings;
  std::unordered_map<std::uint64_t, HolderId> unmatched;
  for (const HolderId holder : holdings.ids()) unmatched[holdings[holder].key] = holder;
  for (const Holder& holder : tree_.holders) {
    const auto found = unmatched.extract(holder.key);
    dump.ownHolder.add(found ? found.mapped() : kNone<HolderId>);
  }
  // A library's field whose anchor has changed is still the same holder.
  std::unordered_map<std::uint64_t, HolderId> byField;
  for (const HolderId holder : holdings.ids()) {
    if (unmatched.contains(holdings[holder].key)) byField.emplace(holdings[holder].fieldKey, holder);
  }
  for (const HolderId holder : tree_.holders.ids()) {
    if (isSome(dump.ownHolder[holder])) continue;
    if (const auto found = byField.extract(tree_.holders[holder].fieldKey))
      dump.ownHolder[holder] = found.mapped();
  }
}

const Holding& Ledger::holdingOf(HolderId holder, std::size_t dump) const {
  static const Holding kNothing;
  const HolderId own = dumps_[dump].ownHolder[holder];
  return isSome(own) ? dumps_[dump].census().holdings[own] : kNothing;
}

Content Ledger::contentOf(ShapeId shape, std::size_t dump) const {
  return dumps_[dump].census().contentOf(holdingOf(tree_.shapes[shape].holder, dump).key,
                                         snapshot_.types[tree_.shapes[shape].type].name);
}

Occasions Ledger::occasionsOf(HolderId holder) const {
  Occasions occasions;
  std::optional<std::uint32_t> previous;
  for (const AgeGroup& group : series_.after().census.ageGroupsOf(holder)) {
    const std::optional<std::uint32_t> test = series_.testAtAge(group.age);
    if (!test) break;
    occasions.tests += std::exchange(previous, test) == test ? 0 : 1;
    occasions.members += group.objects;
  }
  return occasions;
}

/// A part grows only as its owners get more, so whoever holds the owners answers for it.
bool Ledger::isPart(HolderId holder) const {
  const Holding& last = holdingOf(holder, dumps() - 1);
  if (last.isRoot || (countsNativeBytes_ && last.isNativeResource())) return false;
  if (!series_.testStarts.empty() && occasionsOf(holder).tests + 1 >= last.starts + Occasions::kRepeated)
    return false;
  // Parts are born with their owner.
  if (series_.positions.empty() &&
      series_.after().census.ageGroupsOf(holder).size() >= last.starts + kMinOwnGrowth)
    return false;
  const bool inItems = last.isCountedInItems();
  const auto addedSince = [&](const Holding& then) {
    return changeBetween(membersOf(then, inItems), membersOf(last, inItems));
  };
  // An event is null until its first subscriber comes, however old its owner is. So may any field be, but
  // where it has several owners they may as well have been replaced.
  const Shape& entry = tree_.shapes[tree_.holders[holder].entry];
  const bool areOwnersOld = dumps() > 1 && series_.testStarts.empty() && isSome(entry.parent) &&
                            (last.starts == 1 || snapshot_.types[entry.type].kind == TypeKind::Delegate) &&
                            contentOf(entry.parent, 0).count >= contentOf(entry.parent, dumps() - 1).count;
  const bool mayBeNewOwners =
      !areOwnersOld && last.largest <= kMaxMembersOfNewOwner &&
      (tree_.holders[holder].kind != HolderKind::Links || holdingOf(holder, 0).starts == 0);
  // One owner that leaks must not pass for the norm among others that come and go.
  const std::uint64_t ofOthers = membersOf(last, inItems) - std::min(membersOf(last, inItems), last.largest);
  const std::uint64_t ofNewOwner = std::max({ofOthers / (std::max<std::uint64_t>(last.starts, 2) - 1),
                                             mayBeNewOwners ? last.largest : 0, std::uint64_t{1}});
  const auto ownGrowthSince = [&](const Holding& then) {
    // One more list may be the same thing in another place, as timers are in the queue of each processor. And
    // the longest list's growth is its own, however many short ones came.
    const bool hadLists = tree_.holders[holder].kind == HolderKind::Links && then.starts != 0;
    if (hadLists && (last.starts < then.starts + kMinOwnGrowth ||
                     changeBetween(then.largest, last.largest) * 2 >= addedSince(then)))
      return addedSince(then);
    return addedSince(then) -
           static_cast<std::int64_t>((last.starts - std::min(last.starts, then.starts)) * ofNewOwner);
  };
  const Holding& first = holdingOf(holder, 0);
  for (std::size_t dump = 0; dump + 1 < dumps(); ++dump) {
    if (ownGrowthSince(holdingOf(holder, dump)) >= std::max(kMinOwnGrowth, addedSince(first) / 2))
      return false;
  }
  // Of a library's many engines or containers, the number matters, and not the tables that each comes with.
  const Holder& place = tree_.holders[holder];
  if (dumps() == 1 && series_.testStarts.empty() && last.starts >= kManyOwners &&
      place.kind == HolderKind::Field && isSome(place.field) &&
      !series_.last.traits().isProgramField(place.field))
    return !hasCrowdedOwner(last);
  return last.starts > first.starts ? !hasCrowdedOwner(first) || !hasCrowdedOwner(last) : !isCrowded(last);
}

void Ledger::book(std::size_t index) {
  const Dump& dump = dumps_[index];
  const Census& census = dump.census();
  const auto former = [&](std::uint64_t key, const std::string& name) {
    const auto [found, isNew] = formerAccounts_.try_emplace(name.empty() ? 0 : key);
    if (isNew)
      found->second = accounts_.add(
          {kNone<HolderId>, name, std::vector<std::uint64_t>(dumps()), std::vector<std::uint64_t>(dumps())});
    return found->second;
  };
  IdVector<HolderId, AccountId> own(census.holdings.size(), kNone<AccountId>);
  BitSet<HolderId> isMatched(census.holdings.size());
  for (const HolderId holder : tree_.holders.ids()) {
    if (!isSome(dump.ownHolder[holder])) continue;
    own[dump.ownHolder[holder]] = accountOfHolder_[holder];
    isMatched.insert(dump.ownHolder[holder]);
  }
  accountOfShape_.clear();
  std::uint64_t booked = 0;
  for (const Branch& branch : census.branches) {
    const Holding& holding = census.holdings[branch.holder];
    AccountId account = own[branch.holder];
    if (!isSome(account) && isSome(branch.parent) &&
        (isMatched.contains(branch.holder) || !isCrowded(holding)))
      account = accountOfShape_[branch.parent];
    if (!isSome(account)) account = former(holding.key, holding.name);
    accountOfShape_.add(account);
    accounts_[account].bytes[index] += branch.bytes;
    if (countsNativeBytes_) accounts_[account].nativeBytes[index] += branch.nativeBytes;
    booked += branch.bytes;
  }
  // Estimates, and the rounding of a sampled source, leave a rest of either sign.
  const std::uint64_t live = dump.summary->totals.liveBytes;
  if (booked < live) accounts_[former(0, "")].bytes[index] += live - booked;
  if (booked > live)
    std::ranges::max_element(accounts_, {}, [&](const Account& each) {
      return each.bytes[index];
    })->bytes[index] -= booked - live;
}

void Ledger::sortSamples() {
  // A collection replaces its arrays as it grows, and perhaps its nodes. So a few of those say nothing about
  // its members, and many count only for want of other samples.
  constexpr std::uint64_t kMinChunks = 8;
  IdVector<AccountId, std::vector<std::uint32_t>> ofNodes(accounts_.size());
  const History& history = snapshot_.history;
  samples_.resize(accounts_.size());
  // Stacks that differ only far from the allocation are one place in the code.
  std::map<std::pair<TypeId, std::vector<FrameId>>, SiteId> places;
  siteWeights_.resize(history.sites.size());
  for (const SiteId id : history.sites.ids()) {
    const AllocationSite& site = history.sites[id];
    const std::vector inner(
        site.frames.begin(),
        site.frames.begin() + std::min<std::ptrdiff_t>(std::ssize(site.frames), kFramesOfPlace));
    siteWeights_[id].place = places.try_emplace({site.type, inner}, id).first->second;
    siteWeights_[siteWeights_[id].place].allocated += site.weight;
  }
  for (std::uint32_t index = 0; index < history.births.size(); ++index) {
    const ObjectId object = history.objectSites.objects[index];
    if (!series_.last.paths().isLive(object)) continue;
    siteWeights_[siteWeights_[history.objectSites.values[index]].place].alive += history.births[index].weight;
    const Shape& shape = tree_.shapes[tree_.shapeOf[object]];
    const AccountId account = accountOf(tree_.shapeOf[object]);
    if (accounts_[account].holder != shape.holder || !series_.last.traits().isContainer(shape.type)) {
      samples_[account].push_back(index);
    } else if (shape.count >= kMinChunks) {
      ofNodes[account].push_back(index);
    }
  }
  for (const AccountId account : accounts_.ids()) {
    if (samples_[account].size() < kMinChunks)
      std::ranges::copy(ofNodes[account], std::back_inserter(samples_[account]));
  }
}

HolderHistory Ledger::historyOf(HolderId holder) const {
  const Holding& last = holdingOf(holder, dumps() - 1);
  const AccountId account = accountOfHolder_[holder];
  const bool inItems = last.isCountedInItems();
  HolderHistory history{.knowsWork = series_.knowsWork(),
                        .hasExpiringMembers = last.expiring > membersOf(last, inItems),
                        .finished = last.disposed};
  for (std::size_t dump = 0; dump < dumps(); ++dump) {
    history.readings.push_back({membersOf(holdingOf(holder, dump), inItems),
                                isSome(account) ? accounts_[account].sizeIn(dump) : 0,
                                series_.momentOf(dump)});
  }
  // A buffer that appears is allocated once. Only one that gets longer grows.
  if (last.objects <= last.starts && last.items > last.objects && last.starts == last.owners) {
    const ShapeId entry = tree_.holders[holder].entry;
    for (std::size_t dump = dumps() - 1; dump-- > 0;) {
      if (holdingOf(holder, dump).starts == 0 && snapshot_.types[tree_.shapes[entry].type].componentSize != 0)
        history.readings[dump].count = history.readings[dump + 1].count;
    }
  }
  // Numbers and characters have no identity.
  if (last.objects * 2 >= history.last().count && last.objects != 0) addSurvival(holder, history);
  if (series_.positions.empty()) addBirths(holder, history);
  if (!series_.testStarts.empty()) {
    history.occasions = occasionsOf(holder);
    history.areUndated = history.first().count + history.occasions->members * 2 < history.last().count;
  }
  return history;
}

void Ledger::addSurvival(HolderId holder, HolderHistory& history) const {
  const Summary& now = series_.after();
  const std::span<const AgeGroup> groups = now.census.ageGroupsOf(holder);
  if (groups.empty()) return;
  const double scale =
      static_cast<double>(history.last().count) / static_cast<double>(now.census.holdings[holder].objects);
  if (series_.positions.empty()) history.cohorts = cohortsOf(snapshot_, groups, scale);
  history.knowsSurvival = true;
  for (std::size_t dump = 0; dump + 1 < dumps(); ++dump) {
    const ProcessInfo& then = dumps_[dump].summary->process;
    history.knowsSurvival &= sharesIdentity(then, now.process, now.provenance);
    const std::uint32_t age = std::min(now.process.sequence - then.sequence, kMaxAge);
    std::uint64_t asOld = 0;
    for (const AgeGroup& group : groups) asOld += group.age >= age ? group.objects : 0;
    Reading& reading = history.readings[dump];
    reading.stillThere =
        std::min<std::uint64_t>(reading.count, std::llround(scale * static_cast<double>(asOld)));
  }
  history.readings.back().stillThere = history.last().count;
  if (!history.knowsSurvival) return;
  const auto sequenceOf = [&](std::size_t dump) { return dumps_[dump].summary->process.sequence; };
  const std::size_t middle = (dumps() - 1) * 2 / 3;
  if (dumps() > 2) history.veterans = veteransOf(holder, middle, sequenceOf(middle / 2));
  if (dumps() > 1 && sequenceOf(0) >= kFewestSnapshots)
    history.elders = veteransOf(holder, 0, sequenceOf(0) / 2);
}

Veterans Ledger::veteransOf(HolderId holder, std::size_t seenIn, std::uint32_t born) const {
  const auto bornBy = [&](const Dump& dump) {
    std::uint64_t count = 0;
    if (!isSome(dump.ownHolder[holder])) return count;
    const std::uint32_t age = std::min(dump.summary->process.sequence - born, kMaxAge);
    for (const AgeGroup& group : dump.census().ageGroupsOf(dump.ownHolder[holder]))
      count += group.age >= age ? group.objects : 0;
    return count;
  };
  return {bornBy(dumps_[seenIn]), bornBy(dumps_.back())};
}

void Ledger::addBirths(HolderId holder, HolderHistory& history) const {
  constexpr std::size_t kMinSamplesOfSites = 3;
  if (!isSome(accountOfHolder_[holder])) return;
  const History& recorded = snapshot_.history;
  std::vector<double> survivals;
  for (const std::uint32_t sample : samples_[accountOfHolder_[holder]]) {
    const SiteWeights& weights = siteWeights_[siteWeights_[recorded.objectSites.values[sample]].place];
    history.births.push_back(recorded.births[sample]);
    // What was loaded at the start says nothing about those that come now.
    const Birth& birth = recorded.births[sample];
    if (birth.work < std::min(history.first().at.work, history.last().at.work / 2)) continue;
    const auto cohort = std::ranges::lower_bound(history.cohorts, birth.work, {},
                                                 [](const Cohort& each) { return each.until.work; });
    if (cohort != history.cohorts.end() && cohort->count < 2) continue;
    // This sample was picked for being alive, so only the others of its place tell.
    if (weights.allocated <= birth.weight) continue;
    survivals.push_back(static_cast<double>(weights.alive - birth.weight) /
                        static_cast<double>(weights.allocated - birth.weight));
  }
  if (snapshot_.process.attachTimeMs != 0) addBirthsBeforeAttaching(history);
  std::ranges::sort(history.births, {}, &Birth::work);
  std::ranges::sort(survivals);
  if (survivals.size() >= kMinSamplesOfSites) history.siteSurvival = survivals[survivals.size() / 2];
}

}  // namespace gcdump
