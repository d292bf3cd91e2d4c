#include "analyzer/findings/suspect_finding.hpp"

#include "analyzer/holders/shape_path.hpp"
#include "analyzer/holders/sharing.hpp"
#include "analyzer/text/figures.hpp"
#include "analyzer/text/source_names.hpp"

namespace gcdump {
namespace {

/// The entries, and the few containers inside them. A second way into those, such as a thread's way into its
/// own queue of a ConcurrentBag, is no second holder of the items.
std::vector<ShapeId> holdingShapes(const Inquiry& inquiry, const Suspect& suspect, std::size_t victims) {
  std::vector<ShapeId> shapes;
  for (const ShapeId member : suspect.members) {
    for (ShapeId id = member;; id = inquiry.tree.shapes[id].parent) {
      const Shape& shape = inquiry.tree.shapes[id];
      if (inquiry.tree.isEntry(id) || (inquiry.traits.isContainer(shape.type) && shape.count * 4 < victims))
        shapes.push_back(id);
      if (id != inquiry.tree.entryOf(member)) continue;
      if (inquiry.tree.holderOf(id).kind == HolderKind::Links) shapes.push_back(shape.parent);
      break;
    }
  }
  return shapes;
}

/// The victims' own allocations may all have escaped the sample, or be a library's doing, as a container's
/// are. Those of all else in the account may then still lead to the program.
std::vector<Origin> originsOfSuspect(const Inquiry& inquiry, const Suspect& suspect,
                                     std::span<const ObjectId> victims) {
  std::vector<Origin> own = originsOf(inquiry.heap, victims);
  if (!own.empty() && own.front().isPrograms) return own;
  std::vector<ObjectId> others;
  const BitSet<ShapeId> below =
      inquiry.tree.withDescendants(std::array{inquiry.tree.entryOf(suspect.member())});
  for (const ObjectId object : inquiry.snapshot.history.objectSites.objects) {
    const ShapeId shape = inquiry.tree.shapeOf[object];
    const AccountId account = inquiry.ledger.accountOf(shape);
    const bool isIn = account == suspect.account || std::ranges::count(suspect.followers, account) != 0;
    if (inquiry.heap.paths().isLive(object) && isIn && (below.contains(shape) || account != suspect.account))
      others.push_back(object);
  }
  std::vector<Origin> around = originsOf(inquiry.heap, others);
  if (!around.empty() && !around.front().isPrograms) around.clear();
  for (Origin& origin : around) origin.isOfContents = true;
  return around.empty() ? own : around;
}

/// The first node of a hand-written list hangs from another holder than the rest, but is one of them.
std::vector<ShapeId> withFirstNodes(const Inquiry& inquiry, const Suspect& suspect) {
  std::vector<ShapeId> victims = suspect.victims;
  if (inquiry.tree.holders[suspect.holder].kind != HolderKind::Links) return victims;
  for (const ShapeId victim : suspect.victims) {
    std::vector<ShapeId> steps = shapesAbove(inquiry.tree, victim);
    auto step = std::ranges::find(steps, suspect.holder,
                                  [&](ShapeId shape) { return inquiry.tree.shapes[shape].holder; });
    ShapeId twin = step == steps.begin() || step == steps.end() ? kNone<ShapeId> : step[-1];
    while (isSome(twin) && ++step != steps.end()) {
      const auto children = inquiry.childrenOf(twin);
      const auto found = std::ranges::find_if(children, [&](ShapeId child) {
        return inquiry.tree.shapes[child].field == inquiry.tree.shapes[*step].field &&
               inquiry.tree.shapes[child].type == inquiry.tree.shapes[*step].type;
      });
      twin = found == children.end() ? kNone<ShapeId> : *found;
    }
    if (isSome(twin)) victims.push_back(twin);
  }
  return victims;
}

void addMalloc(const Inquiry& inquiry, Finding& finding) {
  std::vector<std::uint64_t> sizes(inquiry.ledger.dumps());
  for (const AccountId account : finding.accounts)
    std::ranges::transform(sizes, inquiry.ledger.accounts()[account].nativeBytes, sizes.begin(), std::plus{});
  if (sizes.back() == 0) return;
  finding.setMalloc(sizes.back(), changeBetween(sizes.front(), sizes.back()));
  if (sizes.size() > 1) finding.nativeHistory = std::move(sizes);
  // Small owners of large chunks escape the sample of objects, and not that of malloc.
  std::vector<Origin> origins = mallocOriginsOf(inquiry.heap, [&](const MallocSample& sample) {
    return isSome(sample.owner) && inquiry.heap.paths().isLive(sample.owner) &&
           std::ranges::count(finding.accounts,
                              inquiry.ledger.accountOf(inquiry.tree.shapeOf[sample.owner])) != 0;
  });
  if (!origins.empty() && origins.front().isPrograms &&
      (finding.origins.empty() || !finding.origins.front().isPrograms ||
       finding.origins.front().isOfContents))
    finding.origins = std::move(origins);
}

}  // namespace

Finding describeSuspect(const Inquiry& inquiry, const Suspect& suspect) {
  const Ledger& ledger = inquiry.ledger;
  const Pattern& pattern = suspect.pattern;
  const std::vector<ShapeId> shapes = withFirstNodes(inquiry, suspect);
  const bool isPartOfShapes = !suspect.only.empty() && suspect.victims == suspect.members &&
                              !inquiry.traits.isProgramType(inquiry.tree.shapes[suspect.victim()].type);
  const std::vector<ObjectId> victims = isPartOfShapes ? suspect.only : objectsOf(inquiry.heap, shapes);
  Finding finding{.rule = pattern.rule,
                  .holder = suspect.title(),
                  .type = sourceTypeName(inquiry.typeNameOf(suspect.victim())),
                  .path = shapePath(inquiry.heap, suspect.victim()),
                  .origins = originsOfSuspect(inquiry, suspect, victims),
                  .advice = pattern.advice};
  BitSet<ShapeId>(inquiry.tree.shapes.size(), shapes).forEach([&](ShapeId shape) {
    finding.count += inquiry.tree.shapes[shape].count;
  });
  if (isPartOfShapes) {
    finding.count = victims.size();
    finding.path.back().address = inquiry.snapshot.addressOf(victims.front());
  }
  if (suspect.leftovers) finding.testsThatAdded = suspect.leftovers->tests;
  finding.path.back().count = finding.count;
  finding.example = finding.path.back().address;
  finding.place = placeName(inquiry.heap, suspect.holder);
  finding.says = pattern.says;
  finding.callback = pattern.calls.empty() ? "" : suspect.callback;
  finding.calls = pattern.calls;
  if (inquiry.typeNameOf(suspect.victim()).starts_with("System.Collections."))
    finding.items = ledger.contentOf(suspect.victim(), ledger.dumps() - 1).items;
  finding.isRegistration = pattern.isRegistration;
  finding.disposed = std::ranges::count_if(victims, [&](ObjectId victim) {
    return inquiry.traits.isProgramType(inquiry.snapshot.objects.types[victim]) &&
           inquiry.snapshot.details[FieldFact::Disposed].find(victim) != nullptr;
  });
  finding.accounts = suspect.followers;
  finding.accounts.push_back(suspect.account);
  finding.setVerdict(suspect.verdict, suspect.history);

  // The same holder and type may also occur outside this finding, which is taken not to have changed.
  std::map<HolderId, ShapeId> byHolder;
  for (const ShapeId shape : suspect.victims) byHolder.emplace(inquiry.tree.shapes[shape].holder, shape);
  const auto victimsIn = [&](std::size_t dump) {
    std::uint64_t count = 0;
    for (const auto& [holder, shape] : byHolder) count += ledger.contentOf(shape, dump).count;
    return count;
  };
  const std::uint64_t now = victimsIn(ledger.dumps() - 1);
  for (std::size_t dump = 0; dump < ledger.dumps() && ledger.dumps() > 1; ++dump) {
    const std::uint64_t then = victimsIn(dump);
    finding.countHistory.push_back(then == 0 ? 0 : std::max(finding.count + then, now) - now);
    finding.bytesHistory.push_back(0);
    for (const AccountId account : finding.accounts)
      finding.bytesHistory.back() += ledger.accounts()[account].bytes[dump];
  }
  if (ledger.dumps() > 1) {
    finding.countGrowth = changeBetween(finding.countHistory.front(), finding.count);
    finding.bytesGrowth = changeBetween(finding.bytesHistory.front(), finding.bytesHistory.back());
  }

  addMalloc(inquiry, finding);

  const Sharing sharing = findSharing(
      inquiry.heap, objectsOf(inquiry.heap, holdingShapes(inquiry, suspect, victims.size())), victims);
  finding.bytes = finding.bytesFreedAlone = sharing.retention.retainedBytes;
  finding.bytesFreedTogether = sharing.retention.heldBytes;
  for (const HolderId other : sharing.otherHolders) {
    std::string name = holderName(inquiry.heap, other);
    if (name != finding.holder && other != suspect.holder) finding.sharedWith.push_back(std::move(name));
  }
  return finding;
}

}  // namespace gcdump
