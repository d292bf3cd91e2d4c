#include "analyzer/findings/bugs.hpp"

#include <fmt/core.h>

#include <numeric>

#include "analyzer/holders/shape_path.hpp"
#include "analyzer/text/type_names.hpp"

namespace gcdump {
namespace {

constexpr std::uint64_t kFewOwners = 3;

/// Those above it, and those to which most of its members are booked.
std::set<AccountId> accountsAround(const Inquiry& inquiry, const Suspect& suspect) {
  constexpr std::size_t kContainersToAsk = 64;
  const Holding& holding = inquiry.ledger.holdingOf(suspect.holder, inquiry.ledger.dumps() - 1);
  const std::uint64_t members = inquiry.tree.shapes[suspect.member()].count;
  std::set<AccountId> around = accountsAbove(inquiry, suspect);
  // What its members or its containers refer to may be booked elsewhere.
  std::vector<ShapeId> asked = suspect.members;
  std::ranges::copy_if(
      inquiry.ledger.shapesOf(suspect.holder), std::back_inserter(asked),
      [&](ShapeId shape) { return inquiry.traits.isContainer(inquiry.tree.shapes[shape].type); });
  std::map<AccountId, std::set<ObjectId>> targets;
  for (const ShapeId shape : evenSample(asked, kContainersToAsk)) {
    if (inquiry.tree.shapes[shape].count * 4 < members && inquiry.kindOf(shape) != TypeKind::Array) continue;
    for (const ObjectId source :
         evenSample(objectsOf(inquiry.heap, std::span(&shape, 1)), kContainersToAsk)) {
      const std::span<const ObjectId> all = inquiry.snapshot.objects.targetsOf(source);
      for (std::size_t index = 0; index < all.size(); index += all.size() / kContainersToAsk | 1)
        targets[inquiry.ledger.accountOf(inquiry.tree.shapeOf[all[index]])].insert(all[index]);
    }
  }
  const auto sources = std::min<std::uint64_t>(std::max(holding.objects, holding.items), kContainersToAsk);
  for (const auto& [account, objects] : targets) {
    if (objects.size() * 3 >= sources && objects.size() > 2) around.insert(account);
  }
  return around;
}

bool haveOneLine(const Finding& one, const Finding& other) {
  if (one.origins.empty() || other.origins.empty()) return false;
  const Origin& first = one.origins.front();
  const Origin& second = other.origins.front();
  return first.isPrograms && first.line != 0 && first.line == second.line && first.method == second.method;
}

}  // namespace

std::set<AccountId> accountsAbove(const Inquiry& inquiry, const Suspect& suspect) {
  std::map<AccountId, std::uint64_t> counts;
  std::uint64_t members = 0;
  // One owner is a place of its own, whatever the search passed on its way there.
  if (inquiry.ledger.holdingOf(suspect.holder, inquiry.ledger.dumps() - 1).starts < kFewOwners) return {};
  for (const ShapeId shape : suspect.members) {
    members += inquiry.tree.shapes[shape].count;
    std::set<AccountId> accounts;
    for (const ShapeId step : shapesAbove(inquiry.tree, shape))
      accounts.insert(inquiry.ledger.accountOf(step));
    for (const AccountId account : accounts) counts[account] += inquiry.tree.shapes[shape].count;
  }
  std::set<AccountId> above;
  for (const auto& [account, count] : counts) {
    if (count * 2 >= members && account != suspect.account) above.insert(account);
  }
  return above;
}

std::vector<Suspect> joinBugs(const Inquiry& inquiry, std::vector<Suspect> suspects) {
  std::vector<std::set<AccountId>> around;
  std::vector<std::string> titles;
  for (const Suspect& suspect : suspects) {
    around.push_back(suspects.size() > 1 ? accountsAround(inquiry, suspect) : std::set<AccountId>{});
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
    const Holding& holding = inquiry.ledger.holdingOf(each.holder, inquiry.ledger.dumps() - 1);
    const bool isOutermost =
        holding.starts * 4 < std::max(holding.objects, holding.items) && holding.starts < each.verdict.added;
    return std::tuple(each.finding.severity == Severity::Leak,
                      isOutermost && inquiry.ledger.holdingOf(each.holder, 0).starts * 2 >= holding.starts,
                      !each.pattern.isGeneric, each.name.isPrograms,
                      inquiry.tree.holders[each.holder].kind != HolderKind::Links,
                      holding.starts < kFewOwners, inquiry.ledger.accounts()[each.account].bytesAtStake());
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
          inquiry.typeNameOf(other.victim()) != inquiry.typeNameOf(suspects[head].victim()))
        continue;
      std::ranges::copy(other.members, std::back_inserter(suspects[head].members));
      std::ranges::copy(other.victims, std::back_inserter(suspects[head].victims));
    }
    heads.push_back(std::move(suspects[head]));
  }
  return heads;
}

void joinByLine(std::vector<Suspect>& suspects) {
  std::ranges::stable_sort(suspects, std::greater{}, [](const Suspect& each) {
    return std::pair(each.name.isPrograms, each.finding.bytesFreedTogether);
  });
  std::vector<Suspect> heads;
  for (Suspect& suspect : suspects) {
    const Finding& finding = suspect.finding;
    const auto head = std::ranges::find_if(heads, [&](const Suspect& other) {
      return other.finding.severity == Severity::Leak && haveOneLine(finding, other.finding);
    });
    if (head == heads.end() || suspect.name.isPrograms || !suspect.pattern.isGeneric) {
      heads.push_back(std::move(suspect));
      continue;
    }
    head->finding.takeIn(finding);
    head->finding.notes.push_back(fmt::format("The same line also fills {}.", finding.holder));
  }
  suspects = std::move(heads);
}

}  // namespace gcdump
