#include "analyzer/findings/leftovers.hpp"

#include <set>

#include "analyzer/findings/inquiry.hpp"
#include "analyzer/graph/retention.hpp"
#include "analyzer/history/identity.hpp"
#include "analyzer/text/type_names.hpp"

namespace gcdump {
namespace {

/// A collection is still being added to if its contents date from so many tests. Two may be one that ran
/// beside another.
constexpr std::size_t kTestsOfOpenCollection = 3;
/// A test framework allocates more than this between two tests.
constexpr std::uint64_t kMaxGapWithinTest = 2000;
constexpr std::size_t kKeysToAsk = 32;
/// A key is small: the object, and an array or two of types.
constexpr std::size_t kMaxPartsOfKey = 12;
/// Texts that all have one length of at least this were made up to be unique, as a Guid's is.
constexpr std::uint32_t kLengthOfId = 16;

enum class Keys : std::uint8_t {
  Fresh,       ///< There are none, or running the same code again makes new ones.
  Repeatable,  ///< The dump does not show whether it does.
  Code,        ///< Types and members, of which a program has only so many.
};

bool isKeyField(std::string_view name, bool isOfSet) {
  return name == "key" || name == "_key" || name == "Key" || (isOfSet && name == "Value");
}

class LeftoverCounter {
 public:
  LeftoverCounter(const Inquiry& inquiry, HolderId holder)
      : inquiry_(inquiry),
        snapshot_(inquiry.snapshot),
        paths_(inquiry.heap.paths()),
        ages_(agesOf(inquiry.heap)),
        holder_(holder) {}

  Leftovers count(std::span<const ObjectId> objects) {
    std::vector<Item> items;
    for (const ObjectId object : objects) {
      const std::optional<std::uint32_t> test = testOf(object);
      // Literals are made when their method is compiled.
      if (!test || isLockOfCollection(object) || snapshot_.generationOf(object) == Generation::Frozen)
        continue;
      items.push_back({object, snapshot_.objects.types[object], *test, collectionsAround(object)});
    }
    undoOverlap(items);
    findIndexed(items);
    for (const Item& item : items) {
      for (const ObjectId collection : item.collections) testsOf_[{collection, item.type}].insert(item.test);
    }
    std::map<TypeId, Tally> tallies;
    bool hasCached = false;
    for (const Item& item : items) {
      const std::optional<Keys> keys = keysOf(item);
      hasCached |= keys == Keys::Code;
      if (!keys) continue;
      Tally& tally = tallies[item.type];
      if (keys == Keys::Code) {
        ++tally.boundedByCode;
        continue;
      }
      tally.tests.insert(item.test);
      ++tally.objects;
      tally.repeatable += keys == Keys::Repeatable ? 1 : 0;
    }
    Tally best;
    for (auto& [type, tally] : tallies) {
      // A table that the code bounds may have a few entries of another origin, such as its defaults.
      if (tally.boundedByCode > tally.objects && tally.tests.size() < 2 * Occasions::kRepeated) continue;
      if (tally.rank() > best.rank()) best = std::move(tally);
    }
    const ObjectId entry = inquiry_.tree.shapes[inquiry_.tree.holders[holder_].entry].example;
    const Keys outermost = classify(derivedOwnerOf(entry).value_or(entry));
    return {{best.tests.size(), best.objects},
            {best.tests.begin(), best.tests.end()},
            best.objects == 0 ? outermost == Keys::Repeatable : best.repeatable * 2 > best.objects,
            best.tests.size() < Occasions::kRepeated && (hasCached || outermost == Keys::Code)};
  }

 private:
  struct Item {
    ObjectId object;
    TypeId type;
    std::uint32_t test;
    std::vector<ObjectId> collections;
  };
  struct Tally {
    std::set<std::uint32_t> tests;
    std::uint64_t objects = 0;
    std::uint64_t repeatable = 0;
    std::uint64_t boundedByCode = 0;  ///< These are in none of the other figures.

    std::pair<std::size_t, std::uint64_t> rank() const { return {tests.size(), objects}; }
  };

  /// While one test fills a table, others may start beside it. Its thread goes on allocating where it was, so
  /// what was made next to an earlier item, while one test still ran, belongs to the same occasion.
  void undoOverlap(std::vector<Item>& items) const {
    std::ranges::stable_sort(items, {}, &Item::test);
    std::map<Address, std::uint32_t> made;
    for (auto first = items.begin(); first != items.end();) {
      const auto end = std::ranges::upper_bound(first, items.end(), first->test, {}, &Item::test);
      std::uint32_t occasion = first->test;
      for (const Item& item : std::span(first, end)) {
        const Address address = firstAddressOf(snapshot_, item.object);
        const auto before = std::make_reverse_iterator(made.lower_bound(address));
        if (before != made.rend() && address - before->first <= kMaxGapWithinTest &&
            item.test < inquiry_.series.testStarts[before->second].endedBy)
          occasion = std::min(occasion, before->second);
      }
      for (; first != end; ++first) made[firstAddressOf(snapshot_, first->object)] = first->test = occasion;
    }
  }

  std::optional<std::uint32_t> testOf(ObjectId object) const {
    return inquiry_.series.testAtAge(ages_.empty() ? 0 : ages_[object]);
  }

  bool isLockOfCollection(ObjectId object) const {
    const ObjectId table = paths_.parents[paths_.parents[object]];
    return snapshot_.typeOf(object).name == "System.Object" &&
           snapshot_.typeOf(table).name.ends_with(".Tables");
  }

  /// The collection that the type is or derives from, or else its own name.
  const std::string& collectionNameOf(ObjectId object) const {
    for (TypeId type = snapshot_.objects.types[object]; isSome(type); type = snapshot_.types[type].base) {
      if (snapshot_.types[type].name.starts_with("System.Collections.")) return snapshot_.types[type].name;
    }
    return snapshot_.typeOf(object).name;
  }

  bool isStorage(ObjectId object) const {
    return inquiry_.traits.isInsideOfCollection(snapshot_.objects.types[object]) ||
           snapshot_.typeOf(object).kind == TypeKind::Array;
  }

  /// The storage of a class that derives from a collection is a holder of its own.
  std::optional<ObjectId> derivedOwnerOf(ObjectId storage) const {
    const ObjectId owner = paths_.parents[storage];
    if (isStorage(storage) && !isOwn(owner) && collectionNameOf(owner).starts_with("System.Collections."))
      return owner;
    return std::nullopt;
  }

  bool isOwn(ObjectId object) const {
    return inquiry_.tree.shapes[inquiry_.tree.shapeOf[object]].holder == holder_;
  }
  bool isLinked() const {
    const HolderKind kind = inquiry_.tree.holders[holder_].kind;
    return kind == HolderKind::Links || kind == HolderKind::Handles;
  }

  /// The containers of this holder above the object, the innermost first, without their arrays and nodes.
  std::vector<ObjectId> collectionsAround(ObjectId object) const {
    std::vector<ObjectId> collections;
    bool isInArray = false;
    while (!isLinked() && !paths_.startsPath(object)) {
      const ObjectId parent = paths_.parents[object];
      const TypeId type = snapshot_.objects.types[parent];
      if (!derivedOwnerOf(object) && !(isOwn(parent) && inquiry_.traits.isContainer(type))) break;
      object = parent;
      if (inquiry_.traits.isInsideOfCollection(type)) {
        object = outermostNode(object);
        continue;
      }
      const bool isArray = snapshot_.types[type].kind == TypeKind::Array;
      if (isInArray && !isArray) collections.pop_back();
      collections.push_back(object);
      isInArray = isArray;
      if (!isOwn(object)) break;
    }
    return collections;
  }

  /// Remembered, since a linked list is as deep as it is long.
  ObjectId outermostNode(ObjectId node) const {
    std::vector<ObjectId> passed;
    while (!outermost_.contains(node) && !paths_.startsPath(node) &&
           inquiry_.traits.isInsideOfCollection(snapshot_.objects.types[paths_.parents[node]]))
      node = paths_.parents[passed.emplace_back(node)];
    const ObjectId top = outermost_.contains(node) ? outermost_[node] : node;
    for (const ObjectId each : passed) outermost_[each] = top;
    return top;
  }

  /// Those of the collection that gained the item. Nothing if it only came along with its owner.
  std::optional<Keys> keysOf(const Item& item) {
    if (indexedByCode_.contains(item.object) || isOnePerInstantiation(item.object)) return Keys::Code;
    // The runtime keeps interned strings, and the literals of all code that has run, in arrays behind
    // handles.
    if (inquiry_.tree.holders[holder_].kind == HolderKind::Handles &&
        (snapshot_.types[item.type].name == "System.Object[]" || !paths_.startsPath(item.object)))
      return Keys::Repeatable;
    if (isLinked()) return Keys::Fresh;
    for (const ObjectId collection : item.collections) {
      const std::set<std::uint32_t>& tests = testsOf_[{collection, item.type}];
      if (tests.size() < kTestsOfOpenCollection) continue;
      // A bare array that is as old as its first item has never grown: it is a table of fixed size.
      if (snapshot_.typeOf(collection).kind == TypeKind::Array && testOf(collection) <= *tests.begin())
        continue;
      return keysOf(collection);
    }
    return std::nullopt;
  }

  Keys keysOf(ObjectId collection) {
    const auto [known, isNew] = keys_.try_emplace(collection);
    if (isNew) known->second = classify(collection);
    return known->second;
  }

  /// A list is bounded by the code too, if a dictionary beside it has each of its items under a type or
  /// member.
  void findIndexed(const std::vector<Item>& items) {
    std::vector<ObjectId> shared;
    for (const Item& item : items) {
      if (paths_.shared.contains(item.object) && !item.collections.empty()) shared.push_back(item.object);
    }
    if (shared.size() < Occasions::kRepeated) return;
    const std::size_t all = snapshot_.objects.size();
    for (const auto& [source, target] : referencesInto(inquiry_.heap, {all, shared}, BitSet<ObjectId>(all))) {
      ObjectId table = source;
      while (isStorage(table) && !paths_.startsPath(table)) table = paths_.parents[table];
      const bool isDictionary = snapshot_.typeOf(source).name.find("Dictionary<") != std::string::npos;
      if (isDictionary && !isOwn(table) && keysOf(table) == Keys::Code) indexedByCode_.insert(target);
    }
  }

  /// The first delegate to a static method of a generic class, which its static constructor may register.
  bool isOnePerInstantiation(ObjectId object) {
    const MethodId* id = snapshot_.details.delegateMethods.find(object);
    if (id == nullptr || !isSome(*id)) return false;
    const Method& method = snapshot_.methods[*id];
    std::string_view owner = method.typeName;
    if (owner.ends_with(".<>c")) owner.remove_suffix(4);
    const bool hasNoTarget = method.isStatic || owner.size() < method.typeName.size();
    return hasNoTarget && owner.ends_with('>') && methodsSeen_.insert(*id).second;
  }

  /// A hand-written table is known by the entries of its array, if they have keys.
  Keys classify(ObjectId collection) const {
    const std::string_view type = keyTypeOf(collectionNameOf(collection));
    if (namesCode(type)) return Keys::Code;
    if (type == "System.Guid" || type == "System.Int32" || type == "System.Int64") return Keys::Fresh;
    const bool isArray = snapshot_.typeOf(collection).kind == TypeKind::Array;
    if (type.empty() && !isArray) return Keys::Fresh;
    const std::vector<ObjectId> keys = someKeysOf(collection);
    if (isArray && keys.empty()) return Keys::Fresh;
    std::map<Keys, std::uint64_t> votes = {{Keys::Repeatable, 0}};
    for (const ObjectId key : keys) ++votes[classifyKey(key)];
    return !keys.empty() && areIds(keys) ? Keys::Fresh : commonest(votes);
  }

  /// The objects that the collection's entries refer to through their keys. For a struct, its parts.
  std::vector<ObjectId> someKeysOf(ObjectId collection) const {
    const bool isSet = classNameOf(collectionNameOf(collection)).ends_with("Set");
    std::vector<ObjectId> keys;
    std::vector<ObjectId> storage = {collection};
    for (std::size_t next = 0; next < storage.size() && keys.size() < kKeysToAsk; ++next) {
      snapshot_.objects.visitReferences(storage[next], [&](const Reference& reference) {
        const FieldId id = snapshot_.fieldOf(storage[next], reference);
        const std::string field = isSome(id) ? snapshot_.fields[id].name : "";
        const bool mayHaveKeys = isStorage(reference.target) || (next == 0 && isStorage(collection));
        if (isKeyField(field.substr(0, field.find('.')), isSet)) {
          keys.push_back(reference.target);
        } else if (mayHaveKeys && paths_.parents[reference.target] == storage[next]) {
          storage.push_back(reference.target);
        }
        return true;
      });
    }
    return evenSample(keys, kKeysToAsk);
  }

  bool areIds(const std::vector<ObjectId>& keys) const {
    const auto length = snapshot_.objects.lengths[keys.front()];
    return length >= kLengthOfId && std::ranges::all_of(keys, [&](ObjectId key) {
             return snapshot_.typeOf(key).kind == TypeKind::String &&
                    snapshot_.objects.lengths[key] == length;
           });
  }

  /// A small object that is made of types or texts is taken to compare by them. Any other is only itself.
  Keys classifyKey(ObjectId key) const {
    Keys kind = Keys::Fresh;
    std::vector<ObjectId> parts = {key};
    for (std::size_t next = 0; next < parts.size(); ++next) {
      const Type& type = snapshot_.typeOf(parts[next]);
      if (type.kind != TypeKind::Array && namesCode(withoutTypeArguments(type.name))) {
        kind = Keys::Code;
      } else if (type.kind == TypeKind::String) {
        kind = std::max(kind, Keys::Repeatable);
      } else {
        const std::span<const ObjectId> targets = snapshot_.objects.targetsOf(parts[next]);
        if (parts.size() + targets.size() > kMaxPartsOfKey) return Keys::Fresh;
        parts.insert(parts.end(), targets.begin(), targets.end());
      }
    }
    return kind;
  }

  const Inquiry& inquiry_;
  const Snapshot& snapshot_;
  const PathTree& paths_;
  const Column<std::uint16_t, ObjectId>& ages_;
  const HolderId holder_;
  std::map<std::pair<ObjectId, TypeId>, std::set<std::uint32_t>> testsOf_;
  std::unordered_map<ObjectId, Keys> keys_;
  std::set<ObjectId> indexedByCode_;
  std::set<MethodId> methodsSeen_;
  mutable std::unordered_map<ObjectId, ObjectId> outermost_;
};

}  // namespace

Leftovers leftoversIn(const Inquiry& inquiry, HolderId holder, std::span<const ObjectId> objects) {
  return LeftoverCounter(inquiry, holder).count(objects);
}

}  // namespace gcdump
