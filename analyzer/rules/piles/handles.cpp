// GC handles that were never freed.
#include <fmt/core.h>

#include "analyzer/rules/rule.hpp"

namespace gcdump {
namespace {

constexpr std::uint64_t kMinHandles = 100;

bool isHandlePile(const Pile& pile, RootKind kind) {
  if (isSome(pile.owner()) || pile.inquiry.rootKindOf(pile.item()) != kind) return false;
  // Not one collection that grows behind a handle, like the runtime's own tables.
  const auto& shapes = pile.inquiry.tree.shapes;
  return shapes[pile.entry()].count > 1 && shapes[pile.entry()].count * 4 >= shapes[pile.item()].count;
}

bool isPinnedPile(const Pile& pile) {
  return isHandlePile(pile, RootKind::PinnedHandle) || isHandlePile(pile, RootKind::AsyncPinnedHandle);
}

bool isStrongPile(const Pile& pile) {
  return isHandlePile(pile, RootKind::StrongHandle) && (pile.hasGrown() || pile.hasUserVictims());
}

bool explainPinned(const Pile& /*pile*/, Finding& finding) {
  finding.evidence = {fmt::format("{} are pinned, so the collector can neither free nor move them.",
                                  countedVictims(finding))};
  finding.advice =
      "Free each GCHandle and dispose each MemoryHandle, in a finally block. For one call, use `fixed`.";
  return true;
}

bool explainStrong(const Pile& /*pile*/, Finding& finding) {
  finding.evidence = {fmt::format("{} are held by GC handles, which native code may have been given.",
                                  countedVictims(finding))};
  finding.advice = "Call GCHandle.Free once native code is done with the handle.";
  return true;
}

}  // namespace

const PileRule kPinnedHandleRule{"pinned-handle", kMinHandles, isPinnedPile, explainPinned};
const PileRule kStrongHandleRule{"leaked-handle", kMinHandles, isStrongPile, explainStrong};

}  // namespace gcdump
