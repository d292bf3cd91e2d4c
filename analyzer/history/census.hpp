// What each holder has in one dump, under keys that mean the same in every dump.
#pragma once

#include "analyzer/holders/shape_tree.hpp"

namespace gcdump {

/// A buffer has a member for each of so many bytes or characters.
inline constexpr std::uint64_t kBufferUnit = 512;

struct Holding {
  std::uint64_t key = 0;
  std::uint64_t fieldKey = 0;
  bool isRoot = false;
  std::string name;  ///< Only of a holder that is large enough to be listed when it is gone.

  std::uint64_t starts = 0;  ///< See Shape.
  std::uint64_t owners = 0;
  /// The objects that its containers refer to, whoever else does too, or that the field itself refers to.
  std::uint64_t objects = 0;
  /// What its collections say that they have, and the length of its buffers. It shows what capacity hides.
  std::uint64_t items = 0;
  /// The members of the one owner that has most, as far as shapes tell owners apart.
  std::uint64_t largest = 0;
  /// Members that go by themselves within minutes, or only wait to be reused.
  std::uint64_t expiring = 0;
  std::uint64_t disposed = 0;
  std::uint64_t nativeBytes = 0;  ///< That its own objects own, without those of the holders below.

  /// Whether it is one or two handles, such as a database's, with much native memory behind them.
  bool isNativeResource() const { return starts <= 2 && objects <= 2 && nativeBytes >= 1'000'000; }
  /// Whether items are the better count. A dictionary has two objects for each, or more.
  bool isCountedInItems() const { return items * 6 >= objects; }

  static void describe(auto& table) {
    table.member("key", &Holding::key);
    table.member("field_key", &Holding::fieldKey);
    table.member("is_root", &Holding::isRoot);
    table.member("name", &Holding::name);
    table.member("starts", &Holding::starts);
    table.member("owners", &Holding::owners);
    table.member("objects", &Holding::objects);
    table.member("items", &Holding::items);
    table.member("largest", &Holding::largest);
    table.member("expiring", &Holding::expiring);
    table.member("disposed", &Holding::disposed);
    table.member("native_bytes", &Holding::nativeBytes);
  }
};

/// The objects of one type that one holder has.
struct Content {
  std::uint64_t key = 0;
  std::uint64_t count = 0;
  std::uint64_t items = 0;
  std::uint64_t totalBytes = 0;
  std::uint64_t bytes = 0;

  static void describe(auto& table) {
    table.member("key", &Content::key);
    table.member("count", &Content::count);
    table.member("items", &Content::items);
    table.member("total_bytes", &Content::totalBytes);
    table.member("bytes", &Content::bytes);
  }
};

/// The objects of a holder that are equally old, counted in snapshots.
struct AgeGroup {
  HolderId holder{};
  std::uint32_t age = 0;
  std::uint64_t objects = 0;

  static void describe(auto& table) {
    table.member("holder", &AgeGroup::holder);
    table.member("age", &AgeGroup::age);
    table.member("objects", &AgeGroup::objects);
  }
};

/// What is left of a shape: enough to add its bytes to any holder above it.
struct Branch {
  ShapeId parent = kNone<ShapeId>;
  HolderId holder{};
  std::uint64_t bytes = 0;
  std::uint64_t nativeBytes = 0;  ///< The malloc that its objects own.

  static void describe(auto& table) {
    table.member("parent", &Branch::parent);
    table.member("holder", &Branch::holder);
    table.member("bytes", &Branch::bytes);
    table.member("native_bytes", &Branch::nativeBytes);
  }
};

struct Census {
  IdVector<HolderId, Holding> holdings;
  IdVector<ShapeId, Branch> branches;
  std::vector<Content> contents;    ///< By key.
  std::vector<AgeGroup> ageGroups;  ///< By holder. Empty where the source does not follow objects.

  /// All zero where this dump has nothing of the kind.
  Content contentOf(std::uint64_t holderKey, std::string_view typeName) const;
  std::span<const AgeGroup> ageGroupsOf(HolderId holder) const;

  static Census take(const Heap& heap);
  /// What `heap`'s holders had when its types had other totals, for a dump in which no key matches. A shape
  /// cannot have had more objects than the whole heap had of its type. Bytes are shared out in proportion.
  Census asOf(const Heap& heap,
              const std::function<std::pair<std::uint64_t, std::uint64_t>(TypeId)>& countAndBytes) const;

  static void describe(auto& archive, auto& self) {
    archive.table("holdings", self.holdings);
    archive.table("branches", self.branches);
    archive.table("contents", self.contents);
    archive.table("age_groups", self.ageGroups);
  }
};

}  // namespace gcdump
