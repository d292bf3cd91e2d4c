// Turns a .gcdump's graph into a snapshot.
#include <fmt/core.h>

#include <map>
#include <tuple>

#include "dumpfmt/base/parallel.hpp"
#include "dumpfmt/sources/gcdump/gcdump_file.hpp"
#include "dumpfmt/sources/gcdump/root_groups.hpp"
#include "dumpfmt/sources/gcdump/type_names.hpp"

namespace gcdump {
namespace perfview {
namespace {

/// dotnet-gcdump stops reading the runtime's events once its graph has this many nodes.
constexpr std::size_t kNodeLimit = 10'000'000;

/// Keeps only the file's name, since a path may hold a user's.
std::string assemblyName(std::string_view path) {
  path.remove_prefix(path.find_last_of("/\\") + 1);
  for (const std::string_view extension : {".dll", ".exe", ".ni"}) {
    if (path.ends_with(extension)) path.remove_suffix(extension.size());
  }
  return std::string(path);
}

/// The file has no base types, so a delegate is known by its name and by the size that all delegates share:
/// 32 bytes in a 32-bit process, 64 in a 64-bit one and 128 on Mono.
bool looksLikeDelegate(std::string_view name, std::uint32_t size) {
  if (size != 32 && size != 64 && size != 128) return false;
  name = name.substr(0, name.find('<', 1));
  return name.ends_with("EventHandler") || name.ends_with("Callback") || name.ends_with("Delegate") ||
         name == "System.Action" || name == "System.Func" || name == "System.Predicate";
}

TypeKind guessKind(std::string_view name, std::uint32_t size) {
  if (name == "System.String") return TypeKind::String;
  if (name.ends_with("[]") || name.ends_with(",]")) return TypeKind::Array;
  return looksLikeDelegate(name, size) ? TypeKind::Delegate : TypeKind::Class;
}

class Importer {
 public:
  explicit Importer(HeapDump dump)
      : dump_(std::move(dump)),
        objectOf_(graph().ids().size(), kNone<ObjectId>),
        typeOf_(graph().types.size(), kNone<TypeId>) {}

  Snapshot run() && {
    findObjects();
    sortByAddress();
    numberObjects();
    ObjectTable references;
    inParallel([&] { addObjects(); }, [&] { references = listReferences(); });
    snapshot_.objects.firstReference = std::move(references.firstReference);
    snapshot_.objects.targets = std::move(references.targets);
    snapshot_.objects.slotGaps = std::move(references.slotGaps);
    importRoots(graph(), objectOf_, snapshot_);
    addRegions();
    describeSource();
    return std::move(snapshot_);
  }

 private:
  struct Placed {
    Address address;
    NodeId node;
    std::uint32_t recordOffset;
  };

  const Graph& graph() const { return dump_.graph; }

  void findObjects() {
    placed_.reserve(graph().ids().size());
    for (const NodeId id : graph().ids()) {
      const Address address = graph().address(id);
      if (address == Address{} || id == graph().root) continue;
      if (!graph().isDefined(id)) {
        ++undefinedNodes_;
        continue;
      }
      placed_.add({address, id, graph().recordOffset(id)});
      if (!isSome(lastDescribed_) || graph().recordOffset(id) > graph().recordOffset(lastDescribed_)) {
        lastDescribed_ = id;
      }
    }
  }

  void sortByAddress() {
    const auto isLower = [](const Placed& one, const Placed& other) { return one.address < other.address; };
    Placed* middle = placed_.begin() + placed_.size() / 2;
    std::nth_element(placed_.begin(), middle, placed_.end(), isLower);
    inParallel([&] { std::sort(placed_.begin(), middle, isLower); },
               [&] { std::sort(middle, placed_.end(), isLower); });
  }

  void numberObjects() {
    parallelSlices(placed_.size(), [&](std::size_t first, std::size_t last) {
      for (const ObjectId object : IdRange<ObjectId>{first, last})
        objectOf_[placed_[raw(object)].node] = object;
    });
  }

  void addObjects() {
    ObjectTableBuilder builder(snapshot_.objects);
    for (const Placed& object : placed_) {
      const Node node = graph().node(object.node, object.recordOffset);
      if (!isSome(typeOf_[node.type])) typeOf_[node.type] = internType(node);
      builder.addObject(object.address, typeOf_[node.type], node.size, node.size);
    }
  }

  /// In a table of their own, so that the two threads share no cache line.
  ObjectTable listReferences() {
    ObjectTable table;
    ObjectTableBuilder builder(table);
    std::uint64_t dangling = 0;
    for (const Placed& object : placed_) {
      std::uint64_t slot = 0;
      graph().node(object.node, object.recordOffset).visitChildren([&](NodeId child) {
        if (isSome(objectOf_[child])) {
          builder.addReference(objectOf_[child], slot++);
        } else if (graph().address(child) != Address{}) {
          ++dangling;
        }
      });
      builder.endReferences();
    }
    snapshot_.provenance.danglingReferences = dangling;
    return table;
  }

  float weightOf(NodeTypeId type) const {
    const auto& byType = dump_.typeMultipliers;
    const float weight = raw(type) < byType.size() ? byType[raw(type)] : dump_.countMultiplier;
    constexpr float kMaxWeight = 1e9;
    if (!(weight >= 0 && weight <= kMaxWeight))
      throw Error("the .gcdump file has an impossible sampling rate");
    return std::max(weight, 1.0F);
  }

  /// The file splits a type by size. The parts are merged again unless they were sampled at different rates.
  TypeId internType(const Node& node) {
    const NodeType& stored = graph().types[node.type];
    const std::string name = normalizeGcDumpTypeName(stored.name);
    const ModuleId module = internModule(assemblyName(stored.modulePath));
    const float weight = weightOf(node.type);
    const auto [entry, isNew] = types_.try_emplace({name, module, weight});
    if (isNew) {
      entry->second = snapshot_.types.add(
          {.name = name, .module = module, .kind = guessKind(name, node.size), .componentSize = 1});
      weights_.push_back(weight);
    }
    return entry->second;
  }

  ModuleId internModule(const std::string& assembly) {
    if (assembly.empty()) return kNone<ModuleId>;
    const auto [entry, isNew] = modules_.try_emplace(assembly);
    if (isNew) entry->second = snapshot_.modules.add({.assembly = assembly});
    return entry->second;
  }

  void addRegions() {
    std::ranges::sort(dump_.regions, {}, &Region::start);
    std::vector<Region>& regions = snapshot_.gc.regions;
    for (const Region& region : dump_.regions) {
      if (regions.empty() || regions.back().end <= region.start) regions.push_back(region);
    }
    if (!regions.empty()) snapshot_.provenance.provide({Fact::Generations});
  }

  /// Nothing marks the cut, but it comes right after the object whose references pass the limit.
  bool wasCutAtLimit() const {
    const std::size_t nodes = graph().ids().size();
    if (dump_.tool != "dotnet-gcdump" || nodes < kNodeLimit || !isSome(lastDescribed_)) return false;
    return nodes - kNodeLimit <= graph().node(lastDescribed_).childCount;
  }

  /// The runtime drops events, thousands of objects at a time, when the collecting tool falls behind. A few
  /// undefined nodes are normal, and each wrapper of a COM object has one for the native side.
  bool hasLostEvents() const { return undefinedNodes_ >= 1000 + objectsOfTypesStarting("[RCW "); }

  std::size_t objectsOfTypesStarting(std::string_view prefix) const {
    IdVector<TypeId, std::uint8_t> matches;
    for (const Type& type : snapshot_.types) matches.add(type.name.starts_with(prefix) ? 1 : 0);
    std::size_t count = 0;
    for (const TypeId type : snapshot_.objects.types) count += matches[type];
    return count;
  }

  /// Empty if the file holds the whole heap.
  std::string whyIncomplete() const {
    if (dump_.tool == kOurTool && dump_.log.starts_with(kIncompleteMark)) {
      return dump_.log.substr(kIncompleteMark.size());
    }
    if (wasCutAtLimit()) {
      return "dotnet-gcdump stopped at its limit of 10 million objects, so part of the heap is missing. "
             "Take the dump with `gcdump collect` or dotnet-dump instead.";
    }
    if (hasLostEvents()) {
      return fmt::format(
          "The .gcdump refers to {} objects that it does not describe, so part of the heap was lost while it "
          "was collected. Take the dump with `gcdump collect` or dotnet-dump instead.",
          undefinedNodes_);
    }
    return {};
  }

  void describeSource() {
    snapshot_.process.pid = dump_.pid;
    snapshot_.process.program = dump_.processName;
    snapshot_.process.dumpTimeMs = dump_.timeMs;
    snapshot_.process.residentBytes = dump_.workingSet;

    Provenance& provenance = snapshot_.provenance;
    provenance.source = SourceKind::GcDumpFile;
    if (std::string reason = whyIncomplete(); !reason.empty()) {
      provenance.isIncomplete = true;
      provenance.warnings.push_back(std::move(reason));
    }
    if (std::ranges::any_of(weights_, [](float weight) { return weight > 1; })) {
      weights_.resize(snapshot_.types.size(), 1);
      provenance.typeWeights = std::move(weights_);
      provenance.warnings.emplace_back(
          "The .gcdump holds a sample of the heap, so counts and sizes are estimates.");
    }
    if (const std::size_t unnamed = objectsOfTypesStarting("UNKNOWN 0x"); unnamed > 0) {
      provenance.warnings.push_back(fmt::format(
          "The .gcdump lacks the type names of {} objects, which are listed as UNKNOWN.", unnamed));
    }
  }

  HeapDump dump_;
  Snapshot snapshot_;
  Column<Placed> placed_;
  Column<ObjectId, NodeId> objectOf_;
  IdVector<NodeTypeId, TypeId> typeOf_;
  std::map<std::tuple<std::string, ModuleId, float>, TypeId> types_;
  std::map<std::string, ModuleId> modules_;
  std::vector<float> weights_;
  std::size_t undefinedNodes_ = 0;
  NodeId lastDescribed_ = kNone<NodeId>;
};

}  // namespace
}  // namespace perfview

bool looksLikeGcDumpFile(Bytes file) {
  return asText(file).starts_with(perfview::kSignature);
}

Snapshot readGcDumpFile(Bytes file) {
  if (!looksLikeGcDumpFile(file)) throw Error("the file is not a .gcdump");
  return perfview::Importer(perfview::readHeapDump(file)).run();
}

}  // namespace gcdump
