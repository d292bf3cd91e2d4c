#include "dumpfmt/sources/gcdump/type_names.hpp"

#include <vector>

#include "tests/support/catch.hpp"

namespace gcdump {
namespace {

using Renames = std::unordered_map<std::string, std::string>;

Renames match(const std::vector<std::string>& gcDumpNames, const std::vector<std::string>& exactNames) {
  return matchTypeNames(gcDumpNames, exactNames);
}

TEST_CASE("names are respelled as in C#") {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"System.Byte[] (Bytes > 10K)", "System.Byte[]"},
      {"System.Object[] (Bytes > 1K,Ptrs,ElemSize=4)", "System.Object[]"},
      {"List<Shop.Order+Line[]>", "List<Shop.Order.Line[]>"},
      {"[]c__DisplayClass3_0", "<>c__DisplayClass3_0"},
      {"Box<Shop.Cart+[]c>[]", "Box<Shop.Cart.<>c>[]"},
      {"Map<K,V<,>>", "Map<K, V[,]>"},
      {"Shop.Order<,,>[]", "Shop.Order[,,][]"},
      {"[CCW 0x1f50 for type Shop.Order]", "[CCW for Shop.Order]"},
      {"[RCW System.__ComObject RefCnt: 2]", "[RCW System.__ComObject]"},
      {"[] (Type  JSArray)", "[] (Type  JSArray)"},
  };
  for (const auto& [stored, expected] : cases) {
    CHECK(normalizeGcDumpTypeName(stored) == expected);
    CHECK(normalizeGcDumpTypeName(expected) == expected);
  }
}

TEST_CASE("a nested type gets its outer class back from an exact source") {
  CHECK(match({"Entry<K, List<V>>[]", "<Run>d__3", "Shop.Order"},
              {"G.Dictionary<K, List<V>>.Entry[]", "Shop.Cart.<Run>d__3", "Shop.Order", "Shop.Gone"}) ==
        Renames{{"Entry<K, List<V>>[]", "G.Dictionary<K, List<V>>.Entry[]"},
                {"<Run>d__3", "Shop.Cart.<Run>d__3"}});
}

TEST_CASE("type arguments are matched wherever they stand") {
  CHECK(match({"List<A.Outer.Inner<X, Y>>", "G.Dictionary.Entry<K, V>[]"},
              {"List<A.Outer<X>.Inner<Y>>", "G.Dictionary<K, V>.Entry[]"}) ==
        Renames{{"List<A.Outer.Inner<X, Y>>", "List<A.Outer<X>.Inner<Y>>"},
                {"G.Dictionary.Entry<K, V>[]", "G.Dictionary<K, V>.Entry[]"}});
}

TEST_CASE("types that the file merged are merged on the exact side too") {
  CHECK(match({"Line", "Top.Line"}, {"Shop.Order.Line", "Shop.Bill.Line", "Top.Line"}) ==
        Renames{{"Shop.Order.Line", "Line"}, {"Shop.Bill.Line", "Line"}});
}

TEST_CASE("unbalanced and absurdly nested names match only themselves") {
  std::string deep;
  for (int level = 0; level < 100'000; ++level) deep += "A<";
  const std::vector<std::string> names = {deep, "A>B", "A>C", "A[", "<", ""};
  CHECK(match(names, names).empty());
}

}  // namespace
}  // namespace gcdump
