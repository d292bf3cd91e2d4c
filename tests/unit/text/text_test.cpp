#include "analyzer/report/table.hpp"
#include "analyzer/text/escape.hpp"
#include "analyzer/text/figures.hpp"
#include "analyzer/text/source_names.hpp"
#include "analyzer/text/suggestions.hpp"
#include "dumpfmt/base/utf16.hpp"
#include "tests/support/catch.hpp"

namespace gcdump {
namespace {

TEST_CASE("figures") {
  CHECK(formatCount(999) == "999");
  CHECK(formatCount(1'234'567) == "1,234,567");
  CHECK(formatCountChange(-1000) == "-1,000");
  CHECK(formatBytes(999) == "999 B");
  CHECK(formatBytes(999'999) == "1.0 MB");
  CHECK(formatBytesChange(4'400'000) == "+4.4 MB");
}

TEST_CASE("UTF-16 goes both ways, and what is broken is marked") {
  CHECK(toUtf8(toUtf16("aß€😀")) == "aß€😀");
  CHECK(toUtf8({u'a', char16_t{0xd83d}}) == "a\ufffd");
  CHECK(toUtf16("a\xe2\x82") == u"a\ufffd");
}

TEST_CASE("text from a dump stays text") {
  CHECK(printable("a\033[2Jb\n\xff\xc2\x9b caf\xc3\xa9") == "a\\x1b[2Jb\\x0a\\xff\\u009b caf\xc3\xa9");
  CHECK(csvField("=cmd|' /C calc'!A0") == "'=cmd|' /C calc'!A0");
  CHECK(csvField(" @x, \"y\"") == "\"' @x, \"\"y\"\"\"");
  CHECK(markdownText("List<a>|[x](y)") == "List\\<a\\>\\|\\[x\\](y)");
  CHECK(markdownBlock("```\n") == "``````text\n```\n``````\n");
  CHECK(shellWord("it's $x") == "'it'\\''s $x'");
  CHECK(shellWord("dumps/a.dump") == "dumps/a.dump");
}

TEST_CASE("compiler-made names read as the source did") {
  CHECK(sourceFieldName("<Total>k__BackingField") == "Total");
  CHECK(sourceFieldName("StateMachine.<order>5__2") == "StateMachine.order");
  CHECK(sourceFieldName("<>4__this") == "this");
  CHECK(sourceFieldName("CS$<>8__locals1") == "{closure}");
  CHECK(sourceTypeName("Shop.Cart.<>c__DisplayClass3_0") == "Shop.Cart.{closure}");
  CHECK(sourceTypeName("Box<System.Int32, Program.<<Main>$>d__0>") == "Box<System.Int32, Program.{Main}>");
  CHECK(sourceTypeName("List<List<Shop.Order>>[]") == "List<List<Shop.Order>>[]");
  CHECK(sourceTypeName("<script") == "<script");
  CHECK(sourceMethodName("Shop.Cart", "Pay") == "Shop.Cart.Pay");
  CHECK(sourceMethodName("Shop.Cart.<>c", "<Pay>b__0_1") == "lambda in Shop.Cart.Pay");
  CHECK(sourceMethodName("Shop.Cart.<PayAsync>d__5", "MoveNext") == "Shop.Cart.PayAsync");
  CHECK(sourceMethodName("Program", "<<Main>$>g__Retry|0_0") == "Program.Main.Retry");
  CHECK(shortTypeName("A.B.Dictionary<System.String, Shop.Order>.Entry[]") ==
        "Dictionary<String, Order>.Entry[]");
  CHECK(shortTypeName("Shop.Cart.{closure}") == "Cart.{closure}");
}

TEST_CASE("suggestions") {
  CHECK(didYouMean("dfif", {"diff", "stat", "ps"}) == " Did you mean diff?");
  CHECK(didYouMean("conection", {"Chat.Connection", "Chat.Room"}) == " Did you mean Chat.Connection?");
  CHECK(didYouMean("zebra", {"diff", "stat"}).empty());
}

TEST_CASE("a table in each format") {
  const Table table{{{"bytes", "Size", Unit::Bytes}, {"name", "Type"}}, {{1500, "A<B, C>"}, {7, "=D"}}};
  CHECK(table.text() == "  Size  Type\n1.5 kB  A<B, C>\n   7 B  =D\n");
  CHECK(table.csv() == "bytes,name\n1500,\"A<B, C>\"\n7,'=D\n");
  CHECK(table.markdown() == "| Size | Type |\n|--:|---|\n| 1.5 kB | A\\<B, C\\> |\n| 7 B | =D |\n");
  CHECK_THAT(table.render(Format::Json), ContainsSubstring("\"bytes\": 1500"));
}

TEST_CASE("columns line up by characters, and one long name widens no other row") {
  const std::string endless(500, 'x');
  const Table table{{{"", "Type"}, {"", "N", Unit::Count}}, {{"Gr\xc3\xbcn", 1}, {endless, 2}}};
  CHECK(table.text() == "Type  N\nGr\xc3\xbcn  1\n" + endless + "  2\n");
}

}  // namespace
}  // namespace gcdump
