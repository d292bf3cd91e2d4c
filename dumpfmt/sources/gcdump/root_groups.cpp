#include "dumpfmt/sources/gcdump/root_groups.hpp"

#include <unordered_map>

#include "dumpfmt/sources/gcdump/type_names.hpp"

namespace gcdump::perfview {
namespace {

/// The dot before the field in "Type.Field". A compiler-made field may have dots inside angle brackets.
std::size_t dotBeforeField(std::string_view name) {
  int depth = 0;
  for (std::size_t position = name.size(); position-- > 0;) {
    if (name[position] == '.' && depth == 0) return position;
    depth += static_cast<int>(name[position] == '>') - static_cast<int>(name[position] == '<');
  }
  return std::string_view::npos;
}

/// The type in the group's name goes into Field::typeName until resolveStaticOwners has seen them all.
Field staticField(std::string_view groupName) {
  const std::string_view name =
      groupName.substr(kStaticPrefix.size(), groupName.size() - kStaticPrefix.size() - 1);
  const std::size_t dot = dotBeforeField(name);
  if (dot == std::string_view::npos) return {.name = std::string(name)};
  return {.name = std::string(name.substr(dot + 1)),
          .typeName = normalizeGcDumpTypeName(name.substr(0, dot))};
}

/// What a group of that type makes of the roots below it, given what its parent made of them.
Root enterGroup(const std::string& name, Root root, FieldId& field, Snapshot& snapshot) {
  if (name.starts_with(kStaticPrefix) && name.ends_with(']')) {
    if (!isSome(field)) field = snapshot.fields.add(staticField(name));
    return {.kind = root.kind == RootKind::ThreadStatic ? root.kind : RootKind::Static, .field = field};
  }
  const auto* group = std::ranges::find(kRootGroups, name, &RootGroup::name);
  if (group == kRootGroups.end()) return root;
  return {.kind = group->kind, .isPinned = name.starts_with("[Pinned local")};
}

/// PerfView and Mono name a static after its declaring class, but CoreCLR after its value's type. A class may
/// well hold an instance of itself, so the choice is made once for the whole file.
void resolveStaticOwners(Snapshot& snapshot) {
  std::ptrdiff_t votesForValue = 0;
  for (const Root& root : snapshot.roots) {
    if (!isSome(root.field)) continue;
    votesForValue += snapshot.fields[root.field].typeName == snapshot.typeOf(root.object).name ? 1 : -1;
  }
  if (votesForValue > 0) return;

  std::unordered_map<std::string, TypeId> typeNamed;
  for (const TypeId type : snapshot.types.ids()) typeNamed.emplace(snapshot.types[type].name, type);
  for (Field& field : snapshot.fields) {
    if (field.typeName.empty()) continue;
    const auto [entry, isNew] = typeNamed.try_emplace(std::exchange(field.typeName, {}));
    if (isNew) entry->second = snapshot.types.add({.name = entry->first});
    field.declaringType = entry->second;
  }
}

/// The runtime keeps statics in arrays of objects that it holds by handle.
void findStaticContainers(Snapshot& snapshot) {
  std::unordered_map<ObjectId, ObjectId> containerOf;
  for (const Root& root : snapshot.roots) {
    if (isSome(root.field)) containerOf.emplace(root.object, kNone<ObjectId>);
  }
  BitSet<ObjectId> searched(snapshot.objects.size());
  for (const Root& root : snapshot.roots) {
    if (root.kind != RootKind::StrongHandle && root.kind != RootKind::PinnedHandle) continue;
    if (snapshot.typeOf(root.object).name != "System.Object[]" || !searched.insert(root.object)) continue;
    for (const ObjectId value : snapshot.objects.targetsOf(root.object)) {
      const auto found = containerOf.find(value);
      if (found != containerOf.end()) found->second = root.object;
    }
  }
  for (Root& root : snapshot.roots) {
    if (isSome(root.field)) root.container = containerOf[root.object];
  }
}

}  // namespace

void importRoots(const Graph& graph, const Column<ObjectId, NodeId>& objectOf, Snapshot& snapshot) {
  IdVector<NodeTypeId, FieldId> fieldOf(graph.types.size(), kNone<FieldId>);
  BitSet<NodeId> entered(graph.ids().size());
  entered.insert(graph.root);
  std::vector<std::pair<NodeId, Root>> groups = {{graph.root, Root{}}};
  for (std::size_t next = 0; next < groups.size(); ++next) {
    const Node group = graph.node(groups[next].first);
    Root root = enterGroup(graph.types[group.type].name, groups[next].second, fieldOf[group.type], snapshot);
    group.visitChildren([&](NodeId child) {
      root.object = objectOf[child];
      if (isSome(root.object)) {
        snapshot.roots.add(root);
        // A static that the file does not name is no use as a static.
        if (isStatic(root.kind) && !isSome(root.field)) snapshot.roots.back().kind = RootKind::Other;
      } else if (graph.address(child) == Address{} && entered.insert(child)) {
        groups.emplace_back(child, root);
      }
    });
  }
  resolveStaticOwners(snapshot);
  findStaticContainers(snapshot);
}

}  // namespace gcdump::perfview
