// Collectible load contexts that were told to unload, and cannot.
#include <fmt/core.h>

#include "analyzer/graph/type_totals.hpp"
#include "analyzer/rules/rule.hpp"
#include "analyzer/text/figures.hpp"
#include "analyzer/text/source_names.hpp"

namespace gcdump {
namespace {

constexpr std::string_view kLoaderType = "System.Reflection.LoaderAllocator";
constexpr std::int64_t kMinAddedContexts = 2;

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

/// Whether the pile is the contexts themselves, their loaders, or anything that leads to those.
bool isAboutContexts(const Inquiry& inquiry, const Growth& growth, std::int64_t addedContexts) {
  const Pile pile(inquiry, growth);
  const auto isPart = [&](ShapeId shape) {
    return inquiry.typeNameOf(shape) == kLoaderType ||
           inquiry.snapshot.types[inquiry.tree.shapes[shape].type].isCollectible;
  };
  if (isContextType(inquiry.snapshot, inquiry.tree.shapes[pile.item()].type))
    return inquiry.rootKindOf(pile.item()) == RootKind::StrongHandle;
  if (addedContexts < kMinAddedContexts) return false;
  std::vector<ShapeId> above;
  for (ShapeId shape = pile.item(); isSome(shape); shape = inquiry.tree.shapes[shape].parent)
    above.push_back(shape);
  return std::ranges::any_of(above, isPart) || isSome(pile.carried(isPart));
}

void checkLoadContexts(Inquiry& inquiry) {
  const std::vector<ObjectId> unloading = unloadingContexts(inquiry);
  excuseRuntimesHandles(inquiry, unloading);
  const Readings loaders =
      inquiry.read([](const Summary& summary) { return summary.typeNamed(kLoaderType).count; });
  // A context that is on its way out stays, without a live loader, until a few collections have passed.
  std::vector<Growth> symptoms =
      inquiry.takePiles([&](const Growth& pile) { return isAboutContexts(inquiry, pile, loaders.added()); });
  auto groups = inquiry.groupByShape(releasedLoaders(inquiry));
  std::erase_if(
      groups, [&](const auto& group) { return inquiry.rootKindOf(group.first) == RootKind::FinalizerQueue; });
  if (groups.empty()) {
    // They were never told to unload, so they are ordinary piles.
    if (loaders.added() >= kMinAddedContexts) std::ranges::move(symptoms, std::back_inserter(inquiry.piles));
    return;
  }
  const auto& [shape, held] =
      *std::ranges::max_element(groups, {}, [](const auto& group) { return group.second.size(); });
  const bool hasGrown = loaders.rises(kMinAddedContexts);
  if (!hasGrown && unloading.empty()) {
    std::ranges::move(symptoms, std::back_inserter(inquiry.piles));
    return;
  }

  const Growth pile = pileAround(inquiry, shape, held.size());
  Finding finding = inquiry.describe("load-context", shape, held);
  finding.holder = holderName(inquiry.heap, pile.holder);
  finding.bytes = std::max(finding.bytes, inquiry.retainedBy(pile.piles));
  if (hasGrown) loaders.showGrowth(finding);
  if (!loaders.isSeries() && inquiry.rootKindOf(shape) != RootKind::Stack) finding.severity = Severity::Leak;
  for (const Growth& symptom : symptoms) finding.bytesGrowth += symptom.finding.bytesGrowth;
  finding.evidence = {fmt::format(
      "{} cannot unload: this holds one of their types or objects, and with it all their code and statics.",
      formatQuantity(finding.count, unloading.empty() ? "collectible assembly load" : "load context"))};
  finding.advice =
      "Drop every reference into the context before Unload. Keep its types out of process-wide caches, such "
      "as those of System.Text.Json and TypeDescriptor, or clear those.";
  inquiry.blame(pile.piles);
  inquiry.findings.push_back(std::move(finding));
}

}  // namespace

const HeapRule kLoadContextRule{{"load-context"}, {}, checkLoadContexts};

}  // namespace gcdump
