#include "analyzer/graph/retention_path.hpp"

#include <fmt/core.h>

#include <array>

#include "analyzer/graph/step_name.hpp"
#include "analyzer/graph/type_traits.hpp"
#include "analyzer/text/source_names.hpp"

namespace gcdump {
namespace {

constexpr std::size_t kMinHopsToFold = 4;
/// Containers of one type turn up again on any path, so they are folded only in a stretch that is plainly a
/// chain.
constexpr std::size_t kMinHopsToFoldContainers = 16;
constexpr std::size_t kMaxSteps = 60;

/// "._next*" for a list, "(._left|._right)*" for a tree.
std::string repeatedEdges(const Snapshot& snapshot, std::span<const ObjectId> chain) {
  constexpr std::size_t kSampledHops = 64;
  constexpr std::size_t kMaxNames = 5;
  std::vector<std::string> names;
  for (std::size_t hop = 1; hop < std::min(chain.size(), kSampledHops); ++hop) {
    std::string name = referenceName(snapshot, chain[hop - 1],
                                     referenceBetween(snapshot, chain[hop - 1], chain[hop]), false);
    if (std::ranges::find(names, name) == names.end()) names.push_back(std::move(name));
  }
  if (names.size() == 1) return names[0] + "*";
  std::string text;
  for (const std::string& name : std::span(names).first(std::min(names.size(), kMaxNames)))
    text += (text.empty() ? "(" : "|") + name;
  return text + (names.size() > kMaxNames ? "|...)*" : ")*");
}

}  // namespace

std::string qualifiedFieldName(const Snapshot& snapshot, FieldId field) {
  if (!isSome(field)) return "?";
  const Field& named = snapshot.fields[field];
  const std::string name = sourceFieldName(named.name);
  return isSome(named.declaringType) ? sourceTypeName(snapshot.types[named.declaringType].name) + "." + name
                                     : name;
}

std::string methodName(const Snapshot& snapshot, MethodId method) {
  return isSome(method) ? sourceMethodName(snapshot.methods[method].typeName, snapshot.methods[method].name)
                        : "?";
}

std::string_view rootKindName(RootKind kind) {
  constexpr std::array<std::string_view, raw(RootKind::CollectibleStatic) + 1> kNames = {
      "static",
      "thread static",
      "stack",
      "strong handle",
      "pinned handle",
      "async pinned handle",
      "ref-counted handle",
      "finalizer queue",
      "other root",
      "weak handle",
      "long weak handle",
      "other weak handle",
      "dependent handle",
      "collectible static"};
  return kNames[raw(kind)];
}

std::string rootName(const Snapshot& snapshot, RootId root) {
  if (!isSome(root)) return "frozen object";
  const Root& named = snapshot.roots[root];
  std::string name(rootKindName(named.kind));
  if (isSome(named.field)) name += " " + qualifiedFieldName(snapshot, named.field);
  if (isSome(named.method)) name = "local in " + methodName(snapshot, named.method);
  if (isSome(named.thread)) name += fmt::format(" (thread {})", snapshot.threads[named.thread].osId);
  if (named.isConservative) name += " (conservative)";
  return name;
}

std::string referenceName(const Snapshot& snapshot, ObjectId source, const Reference& reference,
                          bool showsIndex) {
  if (reference.kind == ReferenceKind::Dependent) return "[dependent handle]";
  if (reference.kind == ReferenceKind::Loader) return "[loader of its type]";
  const Type& type = snapshot.typeOf(source);
  const FieldId field = snapshot.fieldOf(source, reference);
  const std::string member = isSome(field) ? "." + sourceFieldName(snapshot.fields[field].name) : "";
  if (type.kind != TypeKind::Array) return isSome(field) ? member : ".?";
  if (!showsIndex || type.slots.empty()) return "[*]" + member;
  return fmt::format("[{}]{}", reference.slot / type.slots.size(), member);
}

Reference referenceBetween(const Snapshot& snapshot, ObjectId source, ObjectId target) {
  Reference found;
  snapshot.objects.visitReferences(source, [&](const Reference& reference) {
    found = reference;
    return reference.target != target;
  });
  return found;
}

void appendStep(RetentionPath& path, PathStep step, bool lastIsInternal) {
  if (lastIsInternal && step.hops == 1 && path.back().hops == 1) {
    step.edge.insert(0, path.back().edge);
    path.pop_back();
  }
  path.push_back(std::move(step));
}

RetentionPath foldChain(const Heap& heap, std::span<const ObjectId> chain, std::string start) {
  const Snapshot& snapshot = heap.snapshot();
  const TypeTraits& traits = heap.traits();
  const auto typeAt = [&](std::size_t position) { return snapshot.objects.types[chain[position]]; };
  const auto stepTo = [&](std::size_t position, std::string edge, std::size_t hops) {
    return PathStep{std::move(edge), sourceTypeName(snapshot.types[typeAt(position)].name),
                    snapshot.addressOf(chain[position]), 1, hops};
  };
  Column<std::uint32_t, TypeId> lastPosition(snapshot.types.size());
  for (std::size_t position = 0; position < chain.size(); ++position) {
    lastPosition[typeAt(position)] = static_cast<std::uint32_t>(position);
  }

  RetentionPath path = {stepTo(0, std::move(start), 1)};
  for (std::size_t at = 0; at + 1 < chain.size();) {
    const bool isContainer = traits.isContainer(typeAt(at));
    const bool isOverlong = path.size() == kMaxSteps && chain.size() - at > kMaxSteps;
    const std::size_t hops =
        (isOverlong ? chain.size() - kMinHopsToFoldContainers : lastPosition[typeAt(at)]) - at;
    if (hops >= (isContainer && typeAt(at + 1) != typeAt(at) ? kMinHopsToFoldContainers : kMinHopsToFold)) {
      path.push_back(stepTo(at + hops, repeatedEdges(snapshot, chain.subspan(at, hops + 1)), hops));
      at += hops;
      continue;
    }
    appendStep(path, stepTo(at + 1, stepName(snapshot, chain[at], chain[at + 1], true), 1),
               isContainer && at > 0 && traits.isContainer(typeAt(at - 1)));
    ++at;
  }
  return path;
}

RetentionPath retentionPath(const Heap& heap, const PathTree& paths, ObjectId object) {
  const std::vector<ObjectId> chain = paths.pathTo(object);
  return foldChain(heap, chain, rootName(heap.snapshot(), *paths.roots.find(chain.front())));
}

}  // namespace gcdump
