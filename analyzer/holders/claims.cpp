#include "analyzer/holders/claims.hpp"

#include <map>

#include "analyzer/graph/path_tree.hpp"
#include "analyzer/graph/retention.hpp"
#include "analyzer/graph/type_totals.hpp"
#include "analyzer/graph/type_traits.hpp"
#include "analyzer/text/type_names.hpp"

namespace gcdump {
namespace {

/// More instances than this come from containers that pile up themselves, and belong to whatever holds those.
constexpr std::size_t kMaxSingletonsOfAType = 4;

ObjectId targetOfField(const Snapshot& snapshot, ObjectId source, std::string_view name) {
  ObjectId target = kNone<ObjectId>;
  snapshot.objects.visitReferences(source, [&](const Reference& reference) {
    const FieldId field = snapshot.fieldOf(source, reference);
    if (isSome(field) && snapshot.fields[field].name == name) target = reference.target;
    return !isSome(target);
  });
  return target;
}

/// The values of a dictionary whose keys are no objects.
void addValuesIn(const Heap& heap, ObjectId dictionary, std::vector<ObjectId>& values) {
  const ObjectTable& objects = heap.snapshot().objects;
  std::vector<ObjectId> pending = {dictionary};
  while (!pending.empty()) {
    const ObjectId part = pending.back();
    pending.pop_back();
    for (const ObjectId target : objects.targetsOf(part)) {
      if (!heap.traits().isContainer(objects.types[target])) {
        values.push_back(target);
      } else if (heap.paths().parents[target] == part && target != part) {
        pending.push_back(target);
      }
    }
  }
}

std::vector<ObjectId> findSingletons(const Heap& heap) {
  constexpr std::string_view kCallSites = "Microsoft.Extensions.DependencyInjection.ServiceLookup.*CallSite";
  constexpr std::string_view kScope = "Autofac.Core.Lifetime.LifetimeScope";
  const Snapshot& snapshot = heap.snapshot();
  const auto isRegistry = [&](TypeId type) {
    return matchesGlob(kCallSites, snapshot.types[type].name) || snapshot.types[type].name == kScope;
  };
  std::vector<ObjectId> found;
  for (const ObjectId registry : instancesOf(heap, isRegistry)) {
    if (snapshot.typeOf(registry).name != kScope) {
      for (const std::string_view field : {"<Value>k__BackingField", "_defaultValue"})
        found.push_back(targetOfField(snapshot, registry, field));
    } else if (!isSome(targetOfField(snapshot, registry, "_parentScope"))) {
      const ObjectId shared = targetOfField(snapshot, registry, "_sharedInstances");
      if (isSome(shared)) addValuesIn(heap, shared, found);
    }
  }
  std::ranges::sort(found);
  found.erase(std::unique(found.begin(), found.end()), found.end());
  std::erase(found, kNone<ObjectId>);
  std::map<TypeId, std::size_t> counts;
  for (const ObjectId object : found) ++counts[snapshot.objects.types[object]];
  std::erase_if(found, [&](ObjectId object) {
    const Type& type = snapshot.typeOf(object);
    return counts[snapshot.objects.types[object]] > kMaxSingletonsOfAType || type.kind != TypeKind::Class;
  });
  return found;
}

}  // namespace

FieldRank rankOfField(const Heap& heap, FieldId field, bool isStatic) {
  const Field& named = heap.snapshot().fields[field];
  const std::string_view owner =
      isSome(named.declaringType) ? std::string_view(heap.snapshot().types[named.declaringType].name) : "";
  // A static whose class is unknown may well be the program's, unless it has the runtime's prefix.
  const bool isPrograms =
      heap.traits().isProgramField(field) || (isStatic && owner.empty() && !named.name.starts_with("s_"));
  FieldRank::Kind rank = isStatic ? FieldRank::LibraryStatic : FieldRank::LibraryField;
  if (isPrograms) rank = isStatic ? FieldRank::ProgramStatic : FieldRank::ProgramField;
  if (isCompilerMade(owner)) rank = FieldRank::CompilerMade;
  return {rank, named.name.find('.') != std::string::npos, owner, named.name};
}

std::uint64_t declaredLimitOf(const Snapshot& snapshot, ObjectId object) {
  const SparseColumn<std::uint32_t>& limits = snapshot.details[FieldFact::Limit];
  if (limits.size() == 0 || snapshot.typeOf(object).kind == TypeKind::Array) return 0;
  const std::uint32_t* limit = limits.find(object);
  for (const ObjectId part : snapshot.objects.targetsOf(object)) {
    if (limit == nullptr && snapshot.typeOf(part).name.ends_with("Options")) limit = limits.find(part);
  }
  return limit != nullptr && *limit <= INT32_MAX ? *limit : 0;
}

Claims Claims::of(const Heap& heap) {
  const Snapshot& snapshot = heap.snapshot();
  const PathTree& paths = heap.paths();
  const TypeTraits& traits = heap.traits();
  Claims result{BitSet<ObjectId>(snapshot.objects.size())};
  if (!snapshot.provenance.has(Fact::Fields)) return result;

  BitSet<ObjectId> contested(snapshot.objects.size());
  paths.shared.forEach([&](ObjectId object) {
    const TypeId type = snapshot.objects.types[object];
    if (traits.isContainer(type) && !traits.isInsideOfCollection(type)) contested.insert(object);
  });
  const auto offer = [&](ObjectId object, Claim claim) {
    const auto rank = [&](const Claim& each) { return rankOfField(heap, each.field, isSome(each.root)); };
    Claim& best = result.claims.try_emplace(object, claim).first->second;
    if (best.field != claim.field && rank(claim) < rank(best)) best = claim;
    result.isClaimed.insert(object);
  };
  for (const RootId id : snapshot.roots.ids()) {
    const Root& root = snapshot.roots[id];
    if (keepsAlive(root.kind) && isSome(root.field) && isSome(root.object) && contested.contains(root.object))
      offer(root.object, {root.field, id});
  }
  for (const auto& [source, target] :
       referencesInto(heap, contested, BitSet<ObjectId>(snapshot.objects.size()))) {
    if (traits.isContainer(snapshot.objects.types[source])) continue;
    snapshot.objects.visitReferences(source, [&, from = source, to = target](const Reference& reference) {
      const FieldId field = snapshot.fieldOf(from, reference);
      if (reference.target == to && isSome(field) &&
          !traits.isContainer(snapshot.fields[field].declaringType))
        offer(to, {field});
      return true;
    });
  }
  for (const ObjectId singleton : findSingletons(heap)) {
    result.isClaimed.insert(singleton);
    result.claims[singleton] = {};
  }
  return result;
}

}  // namespace gcdump
