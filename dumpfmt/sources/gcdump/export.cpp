// Turns a snapshot into a .gcdump's graph, laid out the way dotnet-gcdump does it.
#include <limits>
#include <map>

#include "dumpfmt/model/flood.hpp"
#include "dumpfmt/sources/gcdump/gcdump_file.hpp"
#include "dumpfmt/sources/gcdump/root_groups.hpp"

namespace gcdump {
namespace perfview {
namespace {

/// `dotnet-gcdump report` prints one size per type, so big objects get a type for each power of ten.
constexpr std::array kSizeNotes = {"",
                                   " (Bytes > 1K)",
                                   " (Bytes > 10K)",
                                   " (Bytes > 100K)",
                                   " (Bytes > 1M)",
                                   " (Bytes > 10M)",
                                   " (Bytes > 100M)"};

std::size_t sizeClassOf(std::uint64_t size) {
  std::size_t sizeClass = 0;
  for (std::uint64_t limit = 1000; size > limit && sizeClass + 1 < kSizeNotes.size(); limit *= 10)
    ++sizeClass;
  return sizeClass;
}

/// The strong roots, and one for each frozen object, since the format knows no other way to be alive.
std::vector<Root> strongRoots(const Snapshot& snapshot) {
  std::vector<Root> roots;
  for (const Root& root : snapshot.roots) {
    if (keepsAlive(root.kind) && isSome(root.object)) roots.push_back(root);
  }
  for (const Region& region : snapshot.gc.regions) {
    if (region.generation != Generation::Frozen) continue;
    for (const ObjectId object : snapshot.objectsIn(region.start, region.end))
      roots.push_back({.object = object});
  }
  return roots;
}

class Exporter {
 public:
  explicit Exporter(const Snapshot& snapshot)
      : snapshot_(snapshot), nodeOf_(snapshot.objects.size()), nodeTypes_(snapshot.types.size()) {
    // Offset 0 of the records stands for every undefined node.
    writeRecord(NodeId{}, addType({.name = "UNDEFINED"}, 1), 0, {});
  }

  void write(int descriptor) {
    const std::vector<Root> roots = strongRoots(snapshot_);
    std::vector<ObjectId> starts;
    std::ranges::transform(roots, std::back_inserter(starts), &Root::object);
    addObjects(reachableFrom(snapshot_.objects, starts));
    Graph& graph = dump_.graph;
    graph.root = addRoots(roots);
    graph.recordOffsets = std::as_bytes(recordOffsets_.span());
    graph.records = records_.span();
    graph.addresses = std::as_bytes(addresses_.span());
    describeSource();
    writeHeapDump(dump_, descriptor);
  }

 private:
  using Nodes = std::vector<NodeId>;

  NodeTypeId addType(NodeType type, float weight) {
    dump_.typeMultipliers.push_back(weight);
    return dump_.graph.types.add(std::move(type));
  }

  void writeRecord(NodeId node, NodeTypeId type, std::int32_t size, const Nodes& children) {
    const bool hasOwnSize = size != dump_.graph.types[type].usualSize;
    writeVarint(records_, static_cast<std::int32_t>(raw(type) * 2 + (hasOwnSize ? 1 : 0)));
    if (hasOwnSize) writeVarint(records_, size);
    writeVarint(records_, static_cast<std::int32_t>(children.size()));
    for (const NodeId child : children)
      writeVarint(records_, static_cast<std::int32_t>(raw(child) - raw(node)));
  }

  NodeId addNode(Address address, NodeTypeId type, std::int32_t size, const Nodes& children) {
    checkFileSize(records_.size() + addresses_.size() * (sizeof(Address) + sizeof(std::uint32_t)));
    const auto node = makeId<NodeId>(addresses_.size());
    addresses_.add(address);
    recordOffsets_.add(static_cast<std::uint32_t>(records_.size()));
    writeRecord(node, type, size, children);
    dump_.graph.totalSize += size;
    scaledCount_ += dump_.typeMultipliers[raw(type)];
    scaledSize_ += static_cast<double>(size) * dump_.typeMultipliers[raw(type)];
    return node;
  }

  NodeTypeId nodeTypeFor(TypeId id, std::int32_t size) {
    const std::size_t sizeClass = sizeClassOf(size);
    NodeTypeId& known = nodeTypes_[id][sizeClass];
    if (known != kUndefinedType) return known;
    const Type& type = snapshot_.types[id];
    const std::vector<float>& weights = snapshot_.provenance.typeWeights;
    known =
        addType({.name = type.name + kSizeNotes[sizeClass],
                 .usualSize = size,
                 .modulePath = isSome(type.module) ? snapshot_.modules[type.module].assembly + ".dll" : ""},
                raw(id) < weights.size() ? weights[raw(id)] : 1);
    return known;
  }

  void addObjects(const BitSet<ObjectId>& live) {
    const ObjectTable& objects = snapshot_.objects;
    std::size_t count = 0;
    for (const ObjectId object : objects.ids()) {
      if (live.contains(object)) nodeOf_[object] = makeId<NodeId>(count++);
    }
    Nodes children;
    snapshot_.visitAddresses(objects.ids(), [&](ObjectId object, Address address) {
      if (!live.contains(object)) return;
      children.clear();
      for (const ObjectId target : objects.targetsOf(object)) children.push_back(nodeOf_[target]);
      constexpr std::uint64_t kLargestSize = std::numeric_limits<std::int32_t>::max();
      const auto size = static_cast<std::int32_t>(std::min(snapshot_.sizeOf(object), kLargestSize));
      addNode(address, nodeTypeFor(objects.types[object], size), size, children);
    });
  }

  NodeId addGroup(std::string_view name, const Nodes& children) {
    return addNode(Address{}, addType({.name = std::string(name)}, 1), 0, children);
  }

  std::string staticGroupName(FieldId id) const {
    const Field& field = snapshot_.fields[id];
    const std::string& type =
        isSome(field.declaringType) ? snapshot_.types[field.declaringType].name : field.typeName;
    return std::string(kStaticPrefix) + type + "." + field.name + "]";
  }

  NodeId addRoots(const std::vector<Root>& roots) {
    std::map<RootKind, Nodes> groups;
    std::map<std::pair<RootKind, FieldId>, Nodes> statics;
    for (const Root& root : roots) {
      (isSome(root.field) ? statics[{root.kind, root.field}] : groups[root.kind])
          .push_back(nodeOf_[root.object]);
    }
    for (const auto& [key, values] : statics) {
      groups[key.first].push_back(addGroup(staticGroupName(key.second), values));
    }
    Nodes top;
    for (const auto& [kind, members] : groups) {
      top.push_back(addGroup(std::ranges::find(kRootGroups, kind, &RootGroup::kind)->name, members));
    }
    return addGroup("[.NET Roots]", top);
  }

  void describeSource() {
    dump_.tool = kOurTool;
    dump_.regions = snapshot_.gc.regions;
    dump_.timeMs = snapshot_.process.dumpTimeMs;
    dump_.processName = snapshot_.process.program;
    dump_.pid = snapshot_.process.pid;
    dump_.workingSet = snapshot_.process.residentBytes;

    const Provenance& provenance = snapshot_.provenance;
    if (provenance.isIncomplete) {
      dump_.log = std::string(kIncompleteMark) + "The .gcdump was converted from an incomplete dump.";
      for (const std::string& warning : provenance.warnings) dump_.log += " " + warning;
    }
    if (provenance.typeWeights.empty() || dump_.graph.totalSize == 0) {
      dump_.typeMultipliers.clear();
    } else {
      dump_.countMultiplier = static_cast<float>(scaledCount_ / static_cast<double>(addresses_.size()));
      dump_.sizeMultiplier = static_cast<float>(scaledSize_ / static_cast<double>(dump_.graph.totalSize));
    }
  }

  const Snapshot& snapshot_;
  HeapDump dump_;
  Column<NodeId, ObjectId> nodeOf_;
  /// By size class. kUndefinedType until it is needed.
  IdVector<TypeId, std::array<NodeTypeId, kSizeNotes.size()>> nodeTypes_;
  Column<std::uint32_t> recordOffsets_;
  Column<std::byte> records_;
  Column<Address> addresses_;
  double scaledCount_ = 0;
  double scaledSize_ = 0;
};

}  // namespace
}  // namespace perfview

void writeGcDumpFile(const Snapshot& snapshot, int descriptor) {
  perfview::Exporter(snapshot).write(descriptor);
}

}  // namespace gcdump
