// Collectible load contexts that were told to unload, and cannot.
#include <fmt/core.h>

#include "analyzer/graph/retention.hpp"
#include "analyzer/graph/type_totals.hpp"
#include "analyzer/holders/shape_path.hpp"
#include "analyzer/rules/rule.hpp"
#include "analyzer/text/figures.hpp"
#include "analyzer/text/source_names.hpp"

namespace gcdump {
namespace {

constexpr std::string_view kLoaderType = "System.Reflection.LoaderAllocator";
constexpr std::uint64_t kMinAddedContexts = 2;

bool derivesFrom(const Snapshot& snapshot, TypeId type, std::string_view baseName) {
  for (std::size_t depth = 0; isSome(type) && depth < snapshot.types.size(); ++depth) {
    if (snapshot.types[type].name == baseName) return true;
    type = snapshot.types[type].base;
  }
  return false;
}

bool isContextType(const Snapshot& snapshot, TypeId type) {
  return derivesFrom(snapshot, type, "System.Runtime.Loader.AssemblyLoadContext");
}

/// The runtime holds a context's loader by a strong handle until Unload. After that, what holds the loader
/// holds the context.
std::vector<ObjectId> releasedLoaders(const Inquiry& inquiry) {
  const Snapshot& snapshot = inquiry.snapshot;
  std::vector<ObjectId> loaders =
      instancesOf(inquiry.heap, [&](TypeId type) { return snapshot.types[type].name == kLoaderType; });
  if (loaders.empty()) return loaders;
  BitSet<ObjectId> inUse(snapshot.objects.size());
  for (const Root& root : snapshot.roots) {
    if (root.kind == RootKind::StrongHandle && isSome(root.object)) inUse.insert(root.object);
  }
  std::erase_if(loaders, [&](ObjectId loader) { return inUse.contains(loader); });
  return loaders;
}

std::vector<ObjectId> unloadingContexts(const Inquiry& inquiry) {
  const Snapshot& snapshot = inquiry.snapshot;
  std::vector<ObjectId> contexts =
      instancesOf(inquiry.heap, [&](TypeId type) { return isContextType(snapshot, type); });
  std::erase_if(contexts, [&](ObjectId context) {
    return snapshot.details[FieldFact::Disposed].find(context) == nullptr;
  });
  return contexts;
}

/// The runtime's own handle holds a context until it has unloaded, so that is no disposed object left rooted.
void excuseRuntimesHandles(Inquiry& inquiry, std::span<const ObjectId> unloading) {
  for (const auto& group : inquiry.groupByShape(unloading)) {
    const ShapeId shape = group.first;
    if (!isSome(inquiry.tree.shapes[shape].parent) && inquiry.rootKindOf(shape) == RootKind::StrongHandle)
      inquiry.blame(std::span(&shape, 1));
  }
}

bool areContexts(const Inquiry& inquiry, const Suspect& suspect) {
  return isContextType(inquiry.snapshot, inquiry.tree.shapes[suspect.member()].type) &&
         inquiry.rootKindOf(suspect.member()) == RootKind::StrongHandle;
}

/// Whether the holder has the contexts' loaders, or anything that leads to those or lies below them.
bool leadsToLoaders(const Inquiry& inquiry, const Suspect& suspect) {
  const auto isPart = [&](ShapeId shape) {
    return inquiry.typeNameOf(shape) == kLoaderType ||
           inquiry.snapshot.types[inquiry.tree.shapes[shape].type].isCollectible;
  };
  bool isFound = std::ranges::any_of(shapesAbove(inquiry.tree, suspect.member()), isPart);
  inquiry.tree.withDescendants(suspect.members).forEach([&](ShapeId shape) { isFound |= isPart(shape); });
  return isFound;
}

/// Whether a member describes code of a collectible assembly, as a Type or a PropertyInfo does: a loader is
/// then a few references away, whichever holder it is booked to.
bool describesCollectibleCode(const Inquiry& inquiry, const Suspect& suspect) {
  constexpr std::size_t kMaxNear = 32;
  const Snapshot& snapshot = inquiry.snapshot;
  const std::vector<ObjectId> members = objectsOf(inquiry.heap, suspect.members);
  std::vector<ObjectId> near = {members[members.size() / 2]};
  for (std::size_t next = 0; next < std::min(near.size(), kMaxNear); ++next) {
    const std::span<const ObjectId> targets = snapshot.objects.targetsOf(near[next]);
    std::ranges::copy(targets.first(std::min(targets.size(), kMaxNear)), std::back_inserter(near));
  }
  return !suspect.isPrograms && std::ranges::any_of(near, [&](ObjectId object) {
    return snapshot.typeOf(object).name == kLoaderType;
  });
}

void checkLoadContexts(Inquiry& inquiry) {
  const std::vector<ObjectId> unloading = unloadingContexts(inquiry);
  excuseRuntimesHandles(inquiry, unloading);
  const HolderHistory loaders =
      inquiry.read([](const Summary& summary) { return summary.typeNamed(kLoaderType).count; });
  auto groups = inquiry.groupByShape(releasedLoaders(inquiry));
  std::erase_if(
      groups, [&](const auto& group) { return inquiry.rootKindOf(group.first) == RootKind::FinalizerQueue; });
  Finding finding;
  const bool hasGrown = judgeFigure(loaders, kMinAddedContexts, finding);
  if (groups.empty() || (!hasGrown && unloading.empty())) {
    // A context that is on its way out stays, without a live loader, until a few collections have passed.
    // Those that were never told to unload have theirs, and are a holder's members like any other.
    if (!hasGrown)
      inquiry.takeSymptoms(finding, [&](const Suspect& suspect) { return areContexts(inquiry, suspect); });
    return;
  }
  const auto& [shape, held] =
      *std::ranges::max_element(groups, {}, [](const auto& group) { return group.second.size(); });
  // What must let go is the topmost holder that has about as many objects as there are loaders.
  const std::vector<ShapeId> steps = shapesAbove(inquiry.tree, shape);
  const ShapeId top = *std::find_if(steps.begin(), steps.end() - 1, [&, count = held.size()](ShapeId step) {
    return count > 1 && inquiry.tree.shapes[step].count * 2 > count;
  });
  finding = inquiry.describe("load-context", shape, held);
  finding.holder = findName(inquiry.heap, top).text;
  finding.bytes = std::max(
      finding.bytes, retentionOf(inquiry.heap, objectsOf(inquiry.heap, std::span(&top, 1))).retainedBytes);
  judgeFigure(loaders, kMinAddedContexts, finding);
  if (!loaders.isSeries() && inquiry.rootKindOf(shape) != RootKind::Stack) finding.severity = Severity::Leak;
  inquiry.takeSymptoms(finding, [&](const Suspect& suspect) {
    return areContexts(inquiry, suspect) || leadsToLoaders(inquiry, suspect) ||
           describesCollectibleCode(inquiry, suspect);
  });
  finding.notes = {fmt::format(
      "{} cannot unload: this holds one of their types or objects, and with it all their code and statics.",
      formatQuantity(finding.count, unloading.empty() ? "collectible assembly load" : "load context"))};
  finding.advice =
      "Drop every reference into the context before Unload. Keep its types out of process-wide caches, such "
      "as those of System.Text.Json and TypeDescriptor, or clear those.";
  inquiry.blame(std::span(&top, 1));
  inquiry.findings.push_back(std::move(finding));
}

}  // namespace

const Rule kLoadContextRule{{"load-context"}, {}, checkLoadContexts};

}  // namespace gcdump
