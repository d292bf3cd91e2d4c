#include "dumpfmt/capture/object_finder.hpp"

#include "dumpfmt/base/checksum.hpp"

namespace gcdump {
namespace {

/// Each step depends on the one before, so only a guess ahead keeps memory busy across page boundaries.
constexpr std::size_t kReadAhead = 2048;
/// The search after damage gives up here: a region may claim gigabytes that a core lacks, which read as
/// zeros.
constexpr std::uint64_t kLongestZeros = 64 << 20;

class ObjectFinder {
 public:
  ObjectFinder(const Memory& memory, const MemoryRange& range, ShapeCache& shapes, ObjectIndex& index,
               native::Ownership* ownership)
      : memory_(memory), range_(range), shapes_(shapes), marker_(index, range), ownership_(ownership) {}

  RangeFindings run(std::span<const AllocationContext> contexts) {
    Address next = range_.start;
    auto context = std::ranges::lower_bound(contexts, next, {}, &AllocationContext::pointer);
    for (; context != contexts.end() && context->pointer < range_.end(); ++context) {
      if (context->pointer < next || context->limit < context->pointer) continue;
      walk(next, context->pointer, /*mayEndUnfinished=*/true);
      // The collector holds back room for a free object after the limit.
      next = std::min(context->limit, range_.end()) + kMinObjectSize;
    }
    walk(next, range_.end(), /*mayEndUnfinished=*/false);
    return std::move(findings_);
  }

 private:
  const std::byte* bytesAt(Address address) const { return range_.bytes.data() + (address - range_.start); }

  /// Null unless a whole object lies between the two addresses.
  const TypeShape* shapeAt(Address address, Address end) {
    // A size counts a header, which lies before the address. So the last word belongs to the next object, and
    // a segment that the program has laid out itself ends without it.
    const std::uint64_t room = end - address + (end == range_.end() ? kObjectHeaderSize : 0);
    if (address >= end || room < kMinObjectSize) return nullptr;
    const ObjectBytes object(bytesAt(address));
    const TypeShape* shape = shapes_.find(object.methodTable());
    return shape != nullptr && shape->strideOf(object) <= room ? shape : nullptr;
  }

  void walk(Address address, Address end, bool mayEndUnfinished) {
    while (address < end) {
      __builtin_prefetch(bytesAt(address) + kReadAhead);
      const TypeShape* shape = shapeAt(address, end);
      if (shape == nullptr) [[unlikely]] {
        address = skipDamage(address, end, mayEndUnfinished);
        continue;
      }
      const ObjectBytes object(bytesAt(address));
      if (shape->role != TypeShape::Role::Free) {
        if (shape->role != TypeShape::Role::None) note(*shape, address, object);
        if (ownership_ != nullptr && !shape->plainOffsets.empty())
          showPlainWords(*shape, address, object, memory_, *ownership_);
        marker_.mark(address);
        ++findings_.objectCount;
      }
      address = address + shape->strideOf(object);
    }
  }

  void note(const TypeShape& shape, Address address, ObjectBytes object) {
    const auto id = makeId<ObjectId>(findings_.objectCount);
    if (shape.role == TypeShape::Role::String) {
      findings_.stringHashes.add(id, checksum(object.characters()));
    } else if (shape.role == TypeShape::Role::Delegate) {
      const auto auxiliary = object.field<Address>(shape.roleOffsets[1]);
      findings_.delegateCode.add(
          id, auxiliary != Address{} ? auxiliary : object.field<Address>(shape.roleOffsets[0]));
    } else if (shape.role == TypeShape::Role::LoaderAllocator) {
      findings_.loaderScouts.emplace_back(address, object.field<Address>(shape.roleOffsets[0]));
    } else if (shape.role == TypeShape::Role::Continuation) {
      findings_.resumePoints.emplace(object.methodTable(), object.field<Address>(shape.roleOffsets[0]));
    }
    for (const FactProbe& probe : shape.probes) {
      SparseColumn<std::uint32_t>& column = findings_.facts[raw(probe.fact)];
      if (column.size() != 0 && column.objects.back() == id) continue;
      if (const auto value = probe.read(object, memory_)) column.add(id, *value);
    }
  }

  Address skipDamage(Address start, Address end, bool mayEndUnfinished) {
    const Address next = findSoundPair(start + kPointerSize, end);
    // A core can catch a thread that has taken memory for an object and not yet given it a type.
    const bool isUntyped =
        next - start >= kMinObjectSize && ObjectBytes(bytesAt(start)).methodTable() == Address{};
    if (mayEndUnfinished && next == end && isUntyped && end - start < kLongestZeros) return end;
    if (findings_.damagedBytes == 0) findings_.firstDamage = start;
    findings_.damagedBytes += next - start;
    return next;
  }

  /// `end` if there is none.
  Address findSoundPair(Address start, Address end) {
    Address lastFilled = start;
    for (Address next = start; next < end && next - lastFilled < kLongestZeros; next = next + kPointerSize) {
      if (end - next < kPointerSize || ObjectBytes(bytesAt(next)).methodTable() == Address{}) continue;
      if (startsSoundPair(next, end)) return next;
      lastFilled = next;
    }
    return end;
  }

  /// One MethodTable pointer could be a field's value.
  bool startsSoundPair(Address address, Address end) {
    const TypeShape* shape = shapeAt(address, end);
    if (shape == nullptr) return false;
    const Address next = address + shape->strideOf(ObjectBytes(bytesAt(address)));
    return next >= end || shapeAt(next, end) != nullptr;
  }

  const Memory& memory_;
  const MemoryRange range_;
  ShapeCache& shapes_;
  ObjectIndex::Marker marker_;
  native::Ownership* ownership_;
  RangeFindings findings_;
};

}  // namespace

RangeFindings findObjects(const Memory& memory, const MemoryRange& range,
                          std::span<const AllocationContext> contexts, ShapeCache& shapes, ObjectIndex& index,
                          native::Ownership* ownership) {
  return ObjectFinder(memory, range, shapes, index, ownership).run(contexts);
}

}  // namespace gcdump
