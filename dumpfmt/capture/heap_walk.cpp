#include "dumpfmt/capture/heap_walk.hpp"

#include <atomic>

#include "dumpfmt/base/parallel.hpp"
#include "dumpfmt/capture/string_groups.hpp"

namespace gcdump {
namespace {

/// Small enough that a slice's part of the table is still in the cache when it is appended.
constexpr std::uint64_t kSliceSize = 512 << 10;
constexpr std::size_t kMaxWalkers = 8;

/// Hands out numbered tasks to threads, and passes their results on in the order of the numbers.
template <class Result>
class OrderedTasks {
 public:
  OrderedTasks(std::size_t count, std::function<void(Result)> consume)
      : count_(count), consume_(std::move(consume)) {}

  /// Runs tasks until none is left.
  void work(const std::function<Result(std::size_t)>& task) {
    for (std::size_t number = next_++; number < count_; number = next_++) {
      Result result = task(number);
      const std::scoped_lock lock(mutex_);
      waiting_.emplace(number, std::move(result));
      for (; !waiting_.empty() && waiting_.begin()->first == consumed_; ++consumed_) {
        consume_(std::move(waiting_.extract(waiting_.begin()).mapped()));
      }
    }
  }

 private:
  const std::size_t count_;
  const std::function<void(Result)> consume_;
  std::atomic<std::size_t> next_ = 0;
  std::mutex mutex_;
  std::map<std::size_t, Result> waiting_;
  std::size_t consumed_ = 0;
};

template <class T>
void appendShifted(SparseColumn<T>& all, const SparseColumn<T>& part, std::uint64_t firstObject) {
  for (const ObjectId object : part.objects) all.objects.add(makeId<ObjectId>(firstObject + raw(object)));
  all.values.append(part.values.span());
}

struct HeapSlice {
  const MemoryRange* range;
  Address start;
};

}  // namespace

void HeapWalk::findAllObjects() {
  std::vector<AllocationContext> contexts = layout_.allocationContexts;
  std::ranges::sort(contexts, {}, &AllocationContext::pointer);
  OrderedTasks<RangeFindings> tasks(ranges_.size(),
                                    [&](RangeFindings part) { addFindings(std::move(part)); });
  parallelFor(std::min(kMaxWalkers, ranges_.size()), [&](std::size_t) {
    ShapeCache cache(shapes_);
    tasks.work([&](std::size_t range) {
      return findObjects(types_.memory(), ranges_[range], contexts, cache, index_);
    });
  });
  index_.rank();
  snapshot_.details.fieldFacts = std::move(found_.facts);
}

void HeapWalk::addFindings(RangeFindings part) {
  for (std::size_t fact = 0; fact < part.facts.size(); ++fact) {
    appendShifted(found_.facts[fact], part.facts[fact], found_.objectCount);
  }
  appendShifted(found_.stringHashes, part.stringHashes, found_.objectCount);
  appendShifted(found_.delegateCode, part.delegateCode, found_.objectCount);
  found_.loaderScouts.insert(found_.loaderScouts.end(), part.loaderScouts.begin(), part.loaderScouts.end());
  if (found_.damagedBytes == 0) found_.firstDamage = part.firstDamage;
  found_.damagedBytes += part.damagedBytes;
  found_.objectCount += part.objectCount;
  if (found_.objectCount > kMaxObjects) {
    throw Error("the heap has more objects than the limit of " + std::to_string(kMaxObjects));
  }
}

std::vector<const LoadedType*> HeapWalk::describeObjects(TypeCatalog& catalog, MethodCatalog& methods) {
  std::unordered_map<Address, Address> loaders = loadersByNativeAddress();
  std::vector<const LoadedType*> types;
  for (auto& [methodTable, shape] : shapes_.shapes()) {
    if (shape.type == nullptr) continue;
    types.push_back(shape.type);
    shape.id = catalog.idOf(*shape.type);
    const RuntimeType& type = shape.type->runtime;
    shape.loader = type.loaderAllocator != Address{} ? loaders[type.loaderAllocator] : type.loaderObject;
  }
  const SparseColumn<Address> delegates = std::move(found_.delegateCode);
  for (std::size_t index = 0; index < delegates.size(); ++index) {
    const MethodId method = methods.idAt(delegates.values[index]);
    if (isSome(method)) snapshot_.details.delegateMethods.add(delegates.objects[index], method);
  }
  return types;
}

std::unordered_map<Address, Address> HeapWalk::loadersByNativeAddress() {
  const Memory& memory = types_.memory();
  std::unordered_map<Address, Address> loaders;
  for (const auto& [loader, scout] : found_.loaderScouts) {
    const LoadedType* scoutType = types_.find(ObjectBytes::unmarked(memory.pointer(scout)));
    const LoadedField* native =
        scoutType != nullptr ? types_.findField(*scoutType, "m_nativeLoaderAllocator") : nullptr;
    if (native != nullptr) loaders[memory.pointer(scout + kPointerSize + native->offset)] = loader;
  }
  return loaders;
}

std::vector<DependentEdge> HeapWalk::dependentEdges() const {
  std::vector<DependentEdge> edges;
  for (const HandleRoot& handle : layout_.handles) {
    const bool isEdge = handle.kind == RootKind::DependentHandle && handle.dependent != Address{};
    if (isEdge) edges.push_back({handle.object, handle.dependent});
  }
  std::ranges::stable_sort(edges, {}, &DependentEdge::key);
  return edges;
}

void HeapWalk::scanAllReferences() {
  const std::vector<DependentEdge> dependents = dependentEdges();
  std::vector<HeapSlice> slices;
  for (const MemoryRange& range : ranges_) {
    for (Address start = range.start; start < range.end(); start = start + kSliceSize)
      slices.push_back({&range, start});
  }

  ObjectTableBuilder builder(snapshot_.objects);
  OrderedTasks<ScannedSlice> tasks(slices.size(), [&](ScannedSlice slice) {
    builder.appendObjects(slice.table);
    builder.appendReferences(slice.table);
    snapshot_.provenance.danglingReferences += slice.danglingReferences;
  });
  parallelFor(std::min(kMaxWalkers, slices.size()), [&](std::size_t walker) {
    if (walker == 0)
      snapshot_.details.stringGroups = groupEqualHashes(std::exchange(found_.stringHashes, {}));
    ShapeCache cache(shapes_);
    ReferenceScanner scanner(index_, dependents, cache);
    tasks.work([&](std::size_t number) {
      const auto [range, start] = slices[number];
      ScannedSlice slice = scanner.scan(*range, start, std::min(start + kSliceSize, range->end()));
      if (layout_.release && slice.start < slice.end) layout_.release(slice.start, slice.end);
      return slice;
    });
  });
}

}  // namespace gcdump
