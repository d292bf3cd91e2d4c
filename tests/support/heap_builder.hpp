// Writes a snapshot in a few lines, for tests.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "dumpfmt/model/snapshot.hpp"

namespace gcdump {

/// Types and fields come into being when they are first named. An object takes 24 bytes, and an array 24 plus
/// 8 for each element, or 1 in a System.Byte[]. All lie in one gen2 region unless startRegion() says
/// otherwise.
class HeapBuilder {
 public:
  HeapBuilder();

  /// Its kind follows from the name: "X[]", "System.String", "System.Action" and "...EventHandler". Its
  /// assembly is "System.Private.CoreLib" for "System.*", else "App".
  TypeId type(const std::string& name);
  FieldId field(const std::string& typeName, const std::string& name);
  MethodId method(const std::string& typeName, const std::string& name);

  ObjectId object(const std::string& typeName, std::uint32_t length = 0);
  ObjectId object(const std::string& typeName, const std::vector<std::pair<std::string, ObjectId>>& fields);
  ObjectId array(const std::string& elementType, const std::vector<ObjectId>& elements);
  /// A List<T> with its array and its count.
  ObjectId list(const std::string& elementType, const std::vector<ObjectId>& elements);
  std::vector<ObjectId> objects(const std::string& typeName, std::size_t count);

  void set(ObjectId source, const std::string& fieldName, ObjectId target);
  void setElement(ObjectId array, std::uint64_t index, ObjectId target);
  void addDependent(ObjectId key, ObjectId value);
  void setFact(ObjectId object, FieldFact fact, std::uint32_t value);
  void setDelegateMethod(ObjectId delegate, MethodId method);
  RootId addStatic(const std::string& typeName, const std::string& name, ObjectId object);
  RootId addRoot(RootKind kind, ObjectId object);
  /// Makes it a recorder's snapshot of that number, each taken after the same work and time.
  void recordAs(std::uint32_t sequence);
  /// Objects made from now on were first seen in that snapshot. At the start it is the first.
  void bornBefore(std::uint32_t sequence) { firstSeen_ = sequence; }
  /// Objects made from now on lie in a new region.
  void startRegion(Generation generation);

  /// For whatever the functions above do not cover. Its objects are filled in by build().
  Snapshot& snapshot() { return snapshot_; }
  /// Call it once.
  Snapshot build();

 private:
  struct Planned {
    TypeId type;
    std::uint32_t length;
    std::size_t region;
    std::uint32_t firstSeen;
    std::map<std::uint64_t, ObjectId> slots;
    std::vector<ObjectId> dependents;
  };

  Snapshot snapshot_;
  std::uint32_t firstSeen_ = 1;
  IdVector<ObjectId, Planned> planned_;
  std::map<std::string, TypeId> typesByName_;
  std::map<std::pair<FieldFact, ObjectId>, std::uint32_t> facts_;
  std::map<ObjectId, MethodId> delegateMethods_;
};

}  // namespace gcdump
