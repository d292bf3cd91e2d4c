#include "dumpfmt/capture/heap_walk.hpp"

#include "dumpfmt/base/parallel.hpp"
#include "dumpfmt/capture/ordered_tasks.hpp"
#include "dumpfmt/capture/string_groups.hpp"
#include "dumpfmt/native/native_capture.hpp"

namespace gcdump {
namespace {

/// Small enough that a slice's part of the table is still in the cache when it is appended.
constexpr std::uint64_t kSliceSize = 512 << 10;
constexpr std::size_t kMaxWalkers = 8;

template <class T>
void appendShifted(SparseColumn<T>& all, const SparseColumn<T>& part, std::uint64_t firstObject) {
  for (const ObjectId object : part.objects) all.objects.add(makeId<ObjectId>(firstObject + raw(object)));
  all.values.append(part.values.span());
}

}  // namespace

void HeapWalk::findAllObjects(MethodCatalog& methods) {
  std::vector<AllocationContext> contexts = layout_.allocationContexts;
  std::ranges::sort(contexts, {}, &AllocationContext::pointer);
  native::Ownership* ownership = options_.native != nullptr ? options_.native->ownership() : nullptr;
  OrderedTasks<RangeFindings> tasks(ranges_.size(),
                                    [&](RangeFindings part) { addFindings(std::move(part), methods); });
  parallelFor(std::min(kMaxWalkers, ranges_.size()), [&](std::size_t) {
    ShapeCache cache(shapes_);
    tasks.work([&](std::size_t range) {
      return findObjects(types_.memory(), ranges_[range], contexts, cache, index_, ownership);
    });
  });
  index_.rank();
}

void HeapWalk::addFindings(RangeFindings part, MethodCatalog& methods) {
  for (std::size_t fact = 0; fact < part.facts.size(); ++fact) {
    appendShifted(snapshot_.details.fieldFacts[fact], part.facts[fact], found_.objectCount);
  }
  stringCount_ += part.stringHashes.size();
  if (hasStringGroups()) {
    appendShifted(found_.stringHashes, part.stringHashes, found_.objectCount);
  } else {
    found_.stringHashes = {};
  }
  SparseColumn<MethodId> delegates;
  {
    const auto lock = shapes_.lockTypes();
    for (std::size_t index = 0; index < part.delegateCode.size(); ++index) {
      const MethodId method = methods.idAt(part.delegateCode.values[index]);
      if (isSome(method)) delegates.add(part.delegateCode.objects[index], method);
    }
  }
  appendShifted(snapshot_.details.delegateMethods, delegates, found_.objectCount);
  found_.loaderScouts.insert(found_.loaderScouts.end(), part.loaderScouts.begin(), part.loaderScouts.end());
  found_.resumePoints.merge(part.resumePoints);
  if (found_.damagedBytes == 0) found_.firstDamage = part.firstDamage;
  found_.damagedBytes += part.damagedBytes;
  found_.objectCount += part.objectCount;
  if (found_.objectCount > kMaxObjects) {
    throw Error("the heap has more objects than the limit of " + std::to_string(kMaxObjects));
  }
  drain();
}

void HeapWalk::drain() const {
  if (options_.drain) options_.drain();
}

std::vector<const LoadedType*> HeapWalk::describeObjects(TypeCatalog& catalog) {
  std::unordered_map<Address, Address> loaders = loadersByNativeAddress();
  std::vector<const LoadedType*> types;
  for (auto& [methodTable, shape] : shapes_.shapes()) {
    if (shape.type == nullptr) continue;
    types.push_back(shape.type);
    shape.id = catalog.idOf(*shape.type);
    if (shape.type->isCollectible()) shape.loader = loaders[shape.type->runtime.loaderAllocator];
  }
  for (const auto& [methodTable, resumeInfo] : found_.resumePoints) {
    // It has the code that resumes, and then an address in the method itself.
    const Address code = types_.memory().pointer(resumeInfo + kPointerSize);
    TypeShape& shape = shapes_.shapes()[methodTable];
    shape.idsOfContinuations[resumeInfo] = catalog.idOfContinuation(shape.id, code);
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

std::optional<FoundObject> HeapWalk::lastObjectIn(const MemoryRange& range, Address start, Address end) {
  const std::optional<Address> address = index_.lastObjectIn(start, end);
  if (!address) return std::nullopt;
  const ObjectBytes object(range.bytes.data() + (*address - range.start));
  const TypeShape* shape = shapes_.find(object.methodTable());
  return FoundObject{index_.find(*address), *address, shape, shape->lengthOf(object)};
}

std::optional<FoundObject> HeapWalk::objectAround(Address address) {
  const auto after = std::ranges::upper_bound(ranges_, address, {}, &MemoryRange::start);
  if (after == ranges_.begin() || address >= after[-1].end() + kObjectHeaderSize) return std::nullopt;
  const MemoryRange& range = after[-1];
  const auto object = lastObjectIn(range, range.start, std::min(address + 1, range.end()));
  return object && address - object->start < object->shape->sizeWith(object->length) ? object : std::nullopt;
}

void HeapWalk::copyValues() {
  std::uint64_t copied = 0;
  for (const MemoryRange& range : ranges_) {
    snapshot_.values.ranges.push_back({range.start, range.bytes.size(), copied});
    copied += range.bytes.size();
    for (std::uint64_t done = 0; done < range.bytes.size(); done += kSliceSize) {
      snapshot_.values.bytes.append(
          range.bytes.subspan(done, std::min(kSliceSize, range.bytes.size() - done)));
      drain();
    }
  }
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

std::vector<HeapSlice> HeapWalk::cutIntoSlices() {
  std::vector<HeapSlice> slices;
  for (const MemoryRange& range : ranges_) {
    for (Address start = range.start, end{}; start < range.end(); start = end) {
      end = std::min(start + kSliceSize, range.end());
      const std::optional<FoundObject> last = lastObjectIn(range, start, end);
      if (!last) continue;
      const TypeShape& shape = *last->shape;
      const bool isLong =
          !shape.slotOffsets.empty() && std::uint64_t{last->length} * shape.componentSize > kSliceSize;
      slices.push_back({&range, start, isLong ? last->start : end});
      end = std::max(end, last->end());
      const std::uint64_t step = isLong ? kSliceSize / shape.componentSize : 0;
      for (std::uint64_t first = 0; isLong && first < last->length; first += step) {
        const auto partEnd = static_cast<std::uint32_t>(std::min<std::uint64_t>(first + step, last->length));
        slices.push_back({&range, last->start, last->start,
                          ArrayPart{&shape, last->length, static_cast<std::uint32_t>(first), partEnd}});
      }
    }
  }
  return slices;
}

void HeapWalk::scanAllReferences() {
  const std::vector<DependentEdge> dependents = dependentEdges();
  const std::vector<HeapSlice> slices = cutIntoSlices();
  ObjectTableBuilder builder(snapshot_.objects);
  OrderedTasks<ScannedSlice> tasks(slices.size(), [&](ScannedSlice slice) {
    builder.append(slice.table);
    snapshot_.provenance.danglingReferences += slice.danglingReferences;
    slice = {};
    drain();
  });
  SparseColumn<std::uint32_t> stringGroups;
  parallelFor(std::min(kMaxWalkers, slices.size()), [&](std::size_t walker) {
    if (walker == 0) stringGroups = groupEqualHashes(std::exchange(found_.stringHashes, {}));
    ShapeCache cache(shapes_);
    ReferenceScanner scanner(index_, dependents, cache);
    tasks.work([&](std::size_t number) {
      ScannedSlice slice = scanner.scan(slices[number]);
      if (layout_.release && slice.start < slice.end) layout_.release(slice.start, slice.end);
      return slice;
    });
  });
  snapshot_.details.stringGroups = std::move(stringGroups);
}

}  // namespace gcdump
