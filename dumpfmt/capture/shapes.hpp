// What the walk needs to know of a MethodTable, ready for millions of look-ups from several threads.
#pragma once

#include <map>
#include <mutex>

#include "dumpfmt/capture/field_facts.hpp"
#include "dumpfmt/model/types.hpp"

namespace gcdump {

struct TypeShape {
  /// What else to note of each object.
  enum class Role : std::uint8_t { None, Free, String, Delegate, LoaderAllocator, Continuation, HasFacts };

  std::uint32_t baseSize = 0;
  std::uint32_t componentSize = 0;
  TypeId id = kNone<TypeId>;  ///< Set between the walk's two passes, like `loader`.
  Role role = Role::None;
  std::vector<std::uint32_t> slotOffsets;
  std::vector<std::uint32_t> plainOffsets;  ///< Of the other words, any of which may be a native pointer.
  Address loader{};                         ///< The managed LoaderAllocator of a collectible type.

  const LoadedType* type = nullptr;  ///< Null for free space.
  std::vector<FactProbe> probes;
  /// A delegate's _methodPtr and _methodPtrAux, a LoaderAllocator's m_scout, or a continuation's ResumeInfo.
  std::array<std::uint32_t, 2> roleOffsets{};
  /// In a snapshot, the continuations of each async method have a type of their own. By ResumeInfo.
  std::map<Address, TypeId> idsOfContinuations;

  TypeId idOf(ObjectBytes object) const {
    if (role != Role::Continuation) [[likely]]
      return id;
    const auto found = idsOfContinuations.find(object.field<Address>(roleOffsets[0]));
    return found != idsOfContinuations.end() ? found->second : id;
  }
  std::uint32_t lengthOf(ObjectBytes object) const { return componentSize != 0 ? object.length() : 0; }
  std::uint64_t sizeWith(std::uint32_t length) const {
    return baseSize + std::uint64_t{length} * componentSize;
  }
  /// The distance to the next object.
  std::uint64_t strideOf(ObjectBytes object) const {
    return (sizeWith(object.length()) + kPointerSize - 1) / kPointerSize * kPointerSize;
  }
};

TypeKind kindOf(TypeSystem& types, const LoadedType& type);

class ShapeTable {
 public:
  ShapeTable(TypeSystem& types, Address freeMethodTable);

  /// Null for what is no sound MethodTable. Safe from any thread.
  const TypeShape* find(Address methodTable);
  /// Whoever holds the lock may use the type system while other threads walk.
  std::unique_lock<std::mutex> lockTypes() { return std::unique_lock(mutex_); }
  /// For use while no thread is walking.
  std::map<Address, TypeShape>& shapes() { return shapes_; }

 private:
  std::optional<TypeShape> describe(Address methodTable);

  TypeSystem& types_;
  std::mutex mutex_;
  std::map<Address, TypeShape> shapes_;
};

/// One thread's view of a ShapeTable.
class ShapeCache {
 public:
  explicit ShapeCache(ShapeTable& table) : table_(table) {}

  const TypeShape* find(Address methodTable) {
    const Entry& entry = entries_[placeOf(methodTable)];
    return entry.methodTable == methodTable ? entry.shape : findSlowly(methodTable);
  }

 private:
  struct Entry {
    Address methodTable{};
    const TypeShape* shape = nullptr;
  };

  std::size_t placeOf(Address methodTable) const { return raw(methodTable) * 0x9e3779b97f4a7c15 >> shift_; }
  Entry& entryFor(Address methodTable);
  const TypeShape* findSlowly(Address methodTable);

  ShapeTable& table_;
  int shift_ = 64 - 10;
  std::vector<Entry> entries_ = std::vector<Entry>(std::size_t{1} << (64 - shift_));
  std::size_t used_ = 0;
};

}  // namespace gcdump
