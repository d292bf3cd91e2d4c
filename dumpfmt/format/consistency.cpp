#include "dumpfmt/format/consistency.hpp"

#include <algorithm>
#include <atomic>

#include "dumpfmt/base/parallel.hpp"
#include "dumpfmt/format/archive.hpp"

namespace gcdump {
namespace {

/// An archive that checks every id and enumerator that a description lists against its table's size.
class RangeChecker {
 public:
  explicit RangeChecker(const Snapshot& snapshot) : snapshot_(snapshot) {}

  const std::string& brokenSection() const { return broken_; }

  template <class T, class Index>
  void column(const std::string& name, const Column<T, Index>& column) {
    if constexpr (requires { limit(T{}); }) {
      std::atomic<bool> isInRange = true;
      parallelSlices(column.size(), [&](std::size_t first, std::size_t last) {
        T highest{};
        for (std::size_t index = first; index < last; ++index)
          highest = std::max(highest, column.data()[index]);
        if (raw(highest) >= limit(T{})) isInRange = false;
      });
      require(isInRange, name);
    }
  }
  void ascending(const std::string& name, const auto& values) {
    column(name, values);
    require(std::ranges::is_sorted(values), name);
  }
  void targets(const std::string& name, const auto& values, const auto& /*firstReference*/) {
    column(name, values);
  }
  void sparse(const std::string& name, const auto& sparse) {
    ascending(name, sparse.objects);
    column(name, sparse.values);
    require(sparse.objects.size() == sparse.values.size(), name);
  }
  void table(const std::string& name, const auto& rows) { checkRows(name, std::span(rows)); }
  void record(const std::string& name, const auto& row) { checkRows(name, std::span(&row, 1)); }
  void value(const std::string& /*name*/, const auto& /*value*/) {}

 private:
  std::size_t limit(ObjectId /*kind*/) const { return snapshot_.objects.size(); }
  std::size_t limit(TypeId /*kind*/) const { return snapshot_.types.size(); }
  std::size_t limit(FieldId /*kind*/) const { return snapshot_.fields.size(); }
  std::size_t limit(MethodId /*kind*/) const { return snapshot_.methods.size(); }
  std::size_t limit(ModuleId /*kind*/) const { return snapshot_.modules.size(); }
  std::size_t limit(ThreadId /*kind*/) const { return snapshot_.threads.size(); }
  std::size_t limit(FrameId /*kind*/) const { return snapshot_.history.frames.size(); }
  std::size_t limit(SiteId /*kind*/) const { return snapshot_.history.sites.size(); }
  static std::size_t limit(TypeKind /*kind*/) { return raw(TypeKind::Delegate) + 1; }
  static std::size_t limit(CodeKind /*kind*/) { return raw(CodeKind::Runtime) + 1; }
  static std::size_t limit(RootKind /*kind*/) { return raw(RootKind::CollectibleStatic) + 1; }
  static std::size_t limit(Generation /*kind*/) { return raw(Generation::Unknown) + 1; }
  static std::size_t limit(Area /*kind*/) { return raw(Area::Unexplained) + 1; }
  static std::size_t limit(Reach /*kind*/) { return raw(Reach::Nothing) + 1; }
  static std::size_t limit(MemoryEnd /*kind*/) { return raw(MemoryEnd::NearLimit) + 1; }
  static std::size_t limit(Cpu /*kind*/) { return raw(Cpu::Arm64) + 1; }
  static std::size_t limit(Os /*kind*/) { return raw(Os::Windows) + 1; }
  static std::size_t limit(SourceKind /*kind*/) { return raw(SourceKind::GcDumpFile) + 1; }

  template <class T>
  bool isValid(const T& value) const {
    if constexpr (requires { limit(value); }) {
      return raw(value) < limit(value) || (sizeof(T) == sizeof(ObjectId) && !isSome(value));
    } else if constexpr (requires { limit(value.front()); }) {
      return std::ranges::all_of(value, [&](auto item) { return this->isValid(item); });
    } else {
      return true;
    }
  }

  template <class Row>
  void checkRows(const std::string& name, std::span<const Row> rows) {
    visitMembers<Row>([&](const char* member, auto pointer) {
      require(std::ranges::all_of(rows, [&](const Row& row) { return this->isValid(row.*pointer); }),
              name + "." + member);
    });
  }

  void require(bool holds, const std::string& name) {
    if (!holds && broken_.empty()) broken_ = name;
  }

  const Snapshot& snapshot_;
  std::string broken_;
};

bool columnsLineUp(const ObjectTable& objects) {
  return objects.size() <= kMaxObjects && objects.lengths.size() == objects.size() &&
         objects.firstReference.size() == objects.size() + 1 && objects.firstReference[0] == 0 &&
         objects.firstReference.back() == objects.targets.size() &&
         objects.slotGaps.size() == objects.targets.size() &&
         objects.wideGapSlots.size() == objects.wideGapReferences.size() &&
         objects.runAddresses.size() == objects.runObjects.size();
}

bool runsCoverObjects(const ObjectTable& objects) {
  std::size_t end = objects.size();
  for (std::size_t run = objects.runObjects.size(); run-- > 0;) {
    const std::size_t start = raw(objects.runObjects[run]);
    if (start >= end || end - start > ObjectTable::kMaxRunLength) return false;
    end = start;
  }
  return end == 0;
}

bool inheritanceEnds(const Snapshot& snapshot) {
  IdVector<TypeId, TypeId> reachedFrom(snapshot.types.size(), kNone<TypeId>);
  for (const TypeId start : snapshot.types.ids()) {
    TypeId type = start;
    for (; isSome(type) && !isSome(reachedFrom[type]); type = snapshot.types[type].base)
      reachedFrom[type] = start;
    if (isSome(type) && reachedFrom[type] == start) return false;
  }
  return true;
}

bool listsAreWhole(const Snapshot& snapshot) {
  const auto allSome = [](const auto& ids) {
    return std::ranges::all_of(ids, [](auto id) { return isSome(id); });
  };
  const History& history = snapshot.history;
  const auto& weights = snapshot.provenance.typeWeights;
  const auto& groups = snapshot.details.stringGroups.values;
  return std::ranges::all_of(snapshot.types, allSome, &Type::fields) &&
         std::ranges::all_of(history.sites, allSome, &AllocationSite::frames) &&
         std::ranges::all_of(snapshot.native.samples, allSome, &MallocSample::frames) &&
         snapshot.native.owners.objects.size() == snapshot.native.owners.values.size() &&
         (history.births.empty() || history.births.size() == history.objectSites.size()) &&
         (weights.empty() || weights.size() == snapshot.types.size()) &&
         std::ranges::all_of(weights, [](float weight) { return weight >= 0 && weight < 1e9; }) &&
         (snapshot.process.collections.empty() || snapshot.process.collections.size() == 3) &&
         std::ranges::all_of(groups, [&](std::uint32_t group) { return group < groups.size(); });
}

bool rangesAreOrdered(const Snapshot& snapshot) {
  Address previous{};
  for (const Region& region : snapshot.gc.regions) {
    if (region.start < previous || region.end < region.start) return false;
    previous = region.end;
  }
  return std::ranges::is_sorted(snapshot.history.survivors, {}, &SurvivorRange::start);
}

}  // namespace

std::optional<std::string> findInconsistency(const Snapshot& snapshot) {
  if (!columnsLineUp(snapshot.objects)) return "its object columns differ in length";
  RangeChecker checker(snapshot);
  Snapshot::describe(checker, snapshot);
  if (!checker.brokenSection().empty()) {
    return "section " + checker.brokenSection() + " has an entry out of range or out of order";
  }
  if (!runsCoverObjects(snapshot.objects)) return "some objects have no address";
  if (!inheritanceEnds(snapshot)) return "a type inherits from itself";
  if (!listsAreWhole(snapshot)) return "a list has a missing or absurd entry";
  if (!rangesAreOrdered(snapshot)) return "its address ranges overlap or are out of order";
  return std::nullopt;
}

}  // namespace gcdump
