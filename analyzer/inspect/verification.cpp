#include "analyzer/inspect/verification.hpp"

#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "analyzer/graph/lookup.hpp"
#include "analyzer/graph/retention_path.hpp"
#include "analyzer/report/table.hpp"
#include "analyzer/text/escape.hpp"
#include "analyzer/text/figures.hpp"
#include "dumpfmt/base/parallel.hpp"
#include "dumpfmt/format/consistency.hpp"
#include "dumpfmt/metadata/signature.hpp"

namespace gcdump {
namespace {

constexpr std::uint64_t kPointerBytes = 8;

void noteProblem(Verification& result, const auto& describe) {
  if (result.problemCount++ < Verification::kMaxListed) result.problems.push_back(describe());
}

std::string objectLabel(const Snapshot& snapshot, ObjectId object) {
  return snapshot.typeOf(object).name + " " + toHex(snapshot.addressOf(object));
}

void verifyLayout(const Snapshot& snapshot, Verification& result) {
  Address previousEnd{};
  auto region = snapshot.gc.regions.begin();
  snapshot.visitAddresses(snapshot.objects.ids(), [&](ObjectId object, Address address) {
    while (region != snapshot.gc.regions.end() && region->end <= address) ++region;
    // A size counts the header word, which lies before the address.
    const Address end = address + snapshot.sizeOf(object);
    if (address < previousEnd) {
      noteProblem(result, [&] { return objectLabel(snapshot, object) + " overlaps the object before it"; });
    } else if (region == snapshot.gc.regions.end() || address < region->start ||
               end > region->end + kPointerBytes) {
      noteProblem(result, [&] { return objectLabel(snapshot, object) + " does not lie inside one region"; });
    }
    previousEnd = end;
  });
}

Address cardOf(Address address) {
  return Address{raw(address) / kCardSize * kCardSize};
}

Address slotAddress(const Snapshot& snapshot, ObjectId source, const Reference& reference) {
  const Type& type = snapshot.typeOf(source);
  const FieldId field = snapshot.fieldOf(source, reference);
  const Address address = snapshot.addressOf(source) + (isSome(field) ? snapshot.fields[field].offset : 0);
  if (type.kind != TypeKind::Array) return address + kPointerBytes;
  return address + (type.baseSize - kPointerBytes) +
         reference.slot / std::max<std::size_t>(type.slots.size(), 1) * type.componentSize;
}

/// A slot without a field, or one that is named after the struct around it, may lie anywhere from `slot` to
/// the end of its object or element.
bool hasDirtyCard(const Snapshot& snapshot, ObjectId source, const Reference& reference, Address slot) {
  const auto* dirty = std::ranges::lower_bound(snapshot.gc.dirtyCards, cardOf(slot));
  if (dirty == snapshot.gc.dirtyCards.end()) return false;
  if (*dirty == cardOf(slot)) return true;
  const FieldId field = snapshot.fieldOf(source, reference);
  if (isSome(field) && snapshot.fields[field].elementType != raw(metadata::ElementType::ValueType))
    return false;
  const Type& type = snapshot.typeOf(source);
  return *dirty < (type.kind == TypeKind::Array ? slot + type.componentSize
                                                : snapshot.addressOf(source) + type.baseSize - kPointerBytes);
}

/// A young collection finds references from older objects only through their cards. A missing one loses an
/// object.
void verifyCards(const Snapshot& snapshot, Verification& result) {
  const ObjectTable& objects = snapshot.objects;
  BitSet<ObjectId> youngerThanGen1(objects.size());
  BitSet<ObjectId> youngerThanGen2(objects.size());
  for (const Region& region : snapshot.gc.regions) {
    if (region.generation > Generation::Gen1) continue;
    for (const ObjectId object : snapshot.objectsIn(region.start, region.end)) {
      youngerThanGen2.insert(object);
      if (region.generation == Generation::Gen0) youngerThanGen1.insert(object);
    }
  }
  for (const Region& region : snapshot.gc.regions) {
    if (region.generation == Generation::Gen0 || region.generation >= Generation::Frozen) continue;
    const BitSet<ObjectId>& younger =
        region.generation == Generation::Gen1 ? youngerThanGen1 : youngerThanGen2;
    for (const ObjectId source : snapshot.objectsIn(region.start, region.end)) {
      objects.visitReferences(source, [&](const Reference& reference) {
        if (!younger.contains(reference.target) || reference.kind != ReferenceKind::Slot) return true;
        ++result.oldToYoungReferences;
        const Address slot = slotAddress(snapshot, source, reference);
        if (hasDirtyCard(snapshot, source, reference, slot)) return true;
        noteProblem(result, [&] {
          return fmt::format("{} in {} refers through {} to {} in {}, but card {} is not set",
                             objectLabel(snapshot, source), generationName(region.generation),
                             referenceName(snapshot, source, reference),
                             objectLabel(snapshot, reference.target),
                             generationName(snapshot.generationOf(reference.target)), toHex(cardOf(slot)));
        });
        return true;
      });
    }
  }
}

}  // namespace

Verification verifySnapshot(const Snapshot& snapshot) {
  const Provenance& provenance = snapshot.provenance;
  Verification result{snapshot.objects.size(), snapshot.objects.targets.size()};
  result.warnings = provenance.warnings;
  if (const auto problem = findInconsistency(snapshot)) {
    noteProblem(result, [&] { return *problem; });
    return result;
  }
  if (provenance.isIncomplete)
    noteProblem(result, [] { return "objects or roots are missing from the dump"; });
  // A .gcdump is no image of memory: its nodes may overlap, or lead nowhere.
  if (provenance.source == SourceKind::GcDumpFile) {
    result.warnings.emplace_back(
        "A .gcdump has no regions or cards, so only the file and its graph were checked.");
    return result;
  }
  if (provenance.danglingReferences > 0) {
    noteProblem(result, [&] {
      return formatQuantity(provenance.danglingReferences, "reference") + " led to no object";
    });
  }
  Verification cards;
  inParallel([&] { verifyLayout(snapshot, result); },
             [&] {
               if (provenance.has(Fact::Cards)) verifyCards(snapshot, cards);
             });
  result.oldToYoungReferences = cards.oldToYoungReferences;
  result.problemCount += cards.problemCount;
  result.problems.insert(result.problems.end(), cards.problems.begin(), cards.problems.end());
  if (!provenance.has(Fact::Cards))
    result.warnings.emplace_back("The dump has no card table, so cards were not checked.");
  return result;
}

std::string Verification::report(Format format) const {
  if (format == Format::Json) {
    return renderJson({{"ok", isSound()},
                       {"objects", objects},
                       {"references", references},
                       {"old_to_young_references", oldToYoungReferences},
                       {"problem_count", problemCount},
                       {"problems", problems},
                       {"warnings", warnings}});
  }
  std::string text;
  for (const std::string& problem : problems) text += printable(problem) + "\n";
  // Without a card table they are not counted.
  const std::string oldToYoung =
      oldToYoungReferences == 0 ? ""
                                : ", " + formatCount(oldToYoungReferences) + " of them from old to young";
  return text + fmt::format("{} in {} and {}{}.\n",
                            isSound() ? "No problems" : formatQuantity(problemCount, "problem"),
                            formatQuantity(objects, "object"), formatQuantity(references, "reference"),
                            oldToYoung);
}

}  // namespace gcdump
