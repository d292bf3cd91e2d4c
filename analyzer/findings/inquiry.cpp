#include "analyzer/findings/inquiry.hpp"

#include <numeric>

#include "analyzer/graph/retention.hpp"
#include "analyzer/graph/type_totals.hpp"
#include "analyzer/history/identity.hpp"
#include "analyzer/holders/shape_path.hpp"
#include "analyzer/text/figures.hpp"
#include "analyzer/text/source_names.hpp"
#include "analyzer/text/type_names.hpp"

namespace gcdump {
namespace {

/// How many owners above a shape still count as holding it.
constexpr int kOwnersToAsk = 3;

}  // namespace

Inquiry::Inquiry(const Series& dumps, InquiryOptions chosen)
    : series(dumps),
      options(chosen),
      heap(dumps.last),
      snapshot(heap.snapshot()),
      traits(heap.traits()),
      tree(ShapeTree::of(heap)),
      ledger(dumps, countsNativeBytes()),
      children_(tree.shapes.size()),
      firstChild_(tree.shapes.size() + 2),
      blamed_(tree.shapes.size()) {
  for (const Shape& shape : tree.shapes) {
    if (isSome(shape.parent)) ++firstChild_[raw(shape.parent) + 2];
  }
  std::partial_sum(firstChild_.begin(), firstChild_.end(), firstChild_.begin());
  for (const ShapeId shape : tree.shapes.ids()) {
    const ShapeId parent = tree.shapes[shape].parent;
    if (isSome(parent)) children_[firstChild_[raw(parent) + 1]++] = shape;
  }
}

std::span<const ShapeId> Inquiry::childrenOf(ShapeId shape) const {
  return {children_.data() + firstChild_[raw(shape)], children_.data() + firstChild_[raw(shape) + 1]};
}

RootKind Inquiry::rootKindOf(ShapeId shape) const {
  while (isSome(tree.shapes[shape].parent)) shape = tree.shapes[shape].parent;
  const RootId root = tree.shapes[shape].root;
  return isSome(root) ? snapshot.roots[root].kind : RootKind::Other;
}

bool Inquiry::isHeldByProgram(ShapeId shape) const {
  ShapeId entry = tree.entryOf(shape);
  for (int asked = 0; asked < kOwnersToAsk && isSome(tree.shapes[entry].parent); ++asked) {
    if (traits.isProgramField(tree.holderOf(entry).field)) return true;
    entry = tree.entryOf(tree.shapes[entry].parent);
  }
  const Holder& holder = tree.holderOf(entry);
  // Without its declaring class, a static may be anyone's.
  if (isSome(holder.field))
    return traits.isProgramField(holder.field) || !isSome(snapshot.fields[holder.field].declaringType);
  if (entry != tree.entryOf(shape) || !isSome(tree.shapes[entry].root)) return false;
  const Root& root = snapshot.roots[tree.shapes[entry].root];
  if (root.kind == RootKind::Stack) return !isSome(root.method) || traits.isProgramMethod(root.method);
  return root.kind != RootKind::FinalizerQueue && typeNameOf(entry) != "System.Object[]";
}

bool Inquiry::isPooled(ShapeId shape) const {
  // A pool may keep things in parts of its own, or in wrappers.
  for (int asked = 0; asked <= kOwnersToAsk && isSome(shape); shape = tree.shapes[shape].parent) {
    const bool isEntry = tree.isEntry(shape);
    if (namesPool(typeNameOf(shape)) || (isEntry && namesPool(placeName(heap, tree.shapes[shape].holder))))
      return true;
    asked += isEntry ? 1 : 0;
  }
  return false;
}

std::map<ShapeId, std::vector<ObjectId>> Inquiry::groupByShape(std::span<const ObjectId> objects) const {
  std::map<ShapeId, std::vector<ObjectId>> groups;
  for (const ObjectId object : objects) {
    if (heap.paths().isLive(object)) groups[tree.shapeOf[object]].push_back(object);
  }
  return groups;
}

HolderHistory Inquiry::read(const std::function<std::uint64_t(const Summary&)>& figure,
                            std::optional<Fact> needs) const {
  const auto hasFact = [&](const Summary& summary) { return !needs || summary.provenance.has(*needs); };
  const std::size_t dumps = series.summaries.size();
  HolderHistory history{.knowsWork = series.knowsWork(), .areUndated = true};
  if (!series.testStarts.empty()) history.occasions.emplace();
  for (std::size_t dump = std::ranges::all_of(series.summaries, hasFact) ? 0 : dumps - 1; dump < dumps;
       ++dump)
    history.readings.push_back({figure(series.summaries[dump]), 0, series.momentOf(dump)});
  return history;
}

bool Inquiry::countsNativeBytes() const {
  return !options.isSettled && series.positions.empty() && series.testStarts.empty() &&
         std::ranges::all_of(series.summaries,
                             [](const Summary& dump) { return dump.provenance.has(Fact::Malloc); });
}

void Inquiry::addCost(Finding& finding, std::initializer_list<Area> areas) const {
  const HolderHistory cost = read(
      [&](const Summary& dump) {
        std::uint64_t bytes = 0;
        for (const Area area : areas) bytes += dump.native.bytesIn(area);
        return bytes;
      },
      Fact::Residency);
  if (!cost.isSeries()) return;
  finding.nativeBytes = recentOf(cost);
  finding.nativeGrowth = static_cast<std::int64_t>(finding.nativeBytes);
}

std::vector<Cohort> Inquiry::cohortsOfNewest(std::string_view typeName, std::uint64_t count) const {
  const auto& ages = agesOf(heap);
  if (ages.empty()) return {};
  std::vector<AgeGroup> groups;
  for (const ObjectId object :
       instancesOf(heap, [&](TypeId type) { return snapshot.types[type].name == typeName; }))
    groups.push_back({.age = ages[object], .objects = 1});
  std::ranges::sort(groups, {}, &AgeGroup::age);
  return cohortsOf(snapshot, std::span(groups).first(std::min<std::size_t>(groups.size(), count)));
}

std::vector<Suspect> Inquiry::takeSymptoms(Finding& finding,
                                           const std::function<bool(const Suspect&)>& isSymptom) {
  const auto symptoms = std::stable_partition(suspects.begin(), suspects.end(), std::not_fn(isSymptom));
  std::vector<Suspect> taken(std::make_move_iterator(symptoms), std::make_move_iterator(suspects.end()));
  suspects.erase(symptoms, suspects.end());
  for (const Suspect& symptom : taken) finding.takeIn(symptom.finding);
  return taken;
}

void Inquiry::blame(std::span<const ShapeId> tops) {
  std::vector<ShapeId> pending(tops.begin(), tops.end());
  while (!pending.empty()) {
    const ShapeId shape = pending.back();
    pending.pop_back();
    if (blamed_.insert(shape)) std::ranges::copy(childrenOf(shape), std::back_inserter(pending));
  }
}

Finding Inquiry::describe(std::string_view rule, ShapeId shape, std::span<const ObjectId> victims) const {
  Finding finding{.rule = std::string(rule),
                  .holder = findName(heap, shape).text,
                  .type = sourceTypeName(typeNameOf(shape)),
                  .path = shapePath(heap, shape)};
  finding.count = finding.path.back().count = victims.size();
  finding.example = finding.path.back().address = snapshot.addressOf(victims.front());
  finding.bytes = retentionOf(heap, victims).retainedBytes;
  finding.origins = originsOf(heap, victims);
  return finding;
}

std::uint64_t recentOf(const HolderHistory& counter) {
  const std::uint64_t before = counter.readings.size() > 1 ? counter.first().count : 0;
  return counter.last().count - std::min(before, counter.last().count);
}

bool judgeFigure(HolderHistory figure, std::uint64_t swing, Finding& finding) {
  figure.expected.swing = swing;
  figure.expected.floor = figure.isSeries() ? std::min(figure.expected.floor, swing) : swing;
  const Verdict verdict = judge(figure);
  if (!verdict.isLeak()) return false;
  finding.severity = Severity::Leak;
  finding.setVerdict(verdict, figure);
  finding.count = figure.last().count;
  finding.countGrowth = changeBetween(figure.first().count, finding.count);
  for (const Reading& reading : figure.readings) {
    if (figure.isSeries()) finding.countHistory.push_back(reading.count);
  }
  return true;
}

}  // namespace gcdump
