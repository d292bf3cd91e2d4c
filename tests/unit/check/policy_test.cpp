#include "analyzer/check/policy.hpp"

#include <filesystem>

#include "tests/support/catch.hpp"
#include "tests/support/heap_builder.hpp"
#include "tests/support/scratch.hpp"

namespace gcdump {
namespace {

Policy policyOf(std::string_view text) {
  return Policy::parse(text, "gcdump.toml");
}

std::string mistakeIn(std::string_view text) {
  try {
    policyOf(text);
  } catch (const Error& error) {
    return error.what();
  }
  return "accepted";
}

const Finding kTimerLeak{.rule = "timer",
                         .severity = Severity::Leak,
                         .holder = "Shop.Poller.timer",
                         .type = "System.Byte[]",
                         .count = 50,
                         .bytes = 4000};
const Finding kFinalizerWarning{.rule = "empty-finalizer"};

TEST_CASE("By default leaks fail and warnings do not") {
  CHECK(policyOf("").actionFor(kTimerLeak) == RuleAction::Fail);
  CHECK(policyOf("").actionFor(kFinalizerWarning) == RuleAction::Warn);
  CHECK(policyOf("fail_on = 'warning'").actionFor(kFinalizerWarning) == RuleAction::Fail);
}

TEST_CASE("A rule's own setting comes before its severity") {
  const Policy policy = policyOf("[rules]\ntimer = 'warn'\nempty-finalizer = 'fail'\nbudget = 'off'");
  CHECK(policy.actionFor(kTimerLeak) == RuleAction::Warn);
  CHECK(policy.actionFor(kFinalizerWarning) == RuleAction::Fail);
  CHECK(policy.actionFor({.rule = kBudgetRule}) == RuleAction::Off);
}

TEST_CASE("Values may have any letter case") {
  CHECK(policyOf("fail_on = 'Warning'").failsOn == Severity::Warning);
  CHECK(policyOf("[rules]\ntimer = 'OFF'").actionFor(kTimerLeak) == RuleAction::Off);
  CHECK(policyOf("[[ignore]]\nreason = 'why'\nrule = 'Timer'").ignores.at(0).covers(kTimerLeak));
  CHECK(policyOf("[tolerate]\nbytes = '4 KB'").actionFor(kTimerLeak) == RuleAction::Warn);
}

TEST_CASE("A leak is tolerated only within every limit") {
  CHECK(policyOf("[tolerate]\ncount = 50\nbytes = '4 kB'").actionFor(kTimerLeak) == RuleAction::Warn);
  CHECK(policyOf("[tolerate]\ncount = '49'\nbytes = '4 kB'").actionFor(kTimerLeak) == RuleAction::Fail);
  CHECK(policyOf("[tolerate]\nbytes = 3999").actionFor(kTimerLeak) == RuleAction::Fail);
}

TEST_CASE("An ignore needs all its patterns to match, and brackets are plain") {
  const auto covers = [](const std::string& keys) {
    return policyOf("[[ignore]]\nreason = 'why'\n" + keys).ignores.at(0).covers(kTimerLeak);
  };
  CHECK(covers("holder = 'Shop.*'\ntype = 'System.Byte[]'"));
  CHECK(covers("fingerprint = '" + kTimerLeak.fingerprint() + "'"));
  CHECK_FALSE(covers("holder = 'Shop.*'\nrule = 'static-event'"));
  CHECK_FALSE(covers("holder = 'Shop.Poller'"));
  CHECK_FALSE(covers("type = 'System.Byt[e]*'"));
}

TEST_CASE("A budget counts the live objects of its types") {
  HeapBuilder builder;
  builder.addStatic("Shop.Store", "orders", builder.array("Shop.Order", builder.objects("Shop.Order", 10)));
  builder.objects("Shop.Order", 5);
  const Heap heap(builder.build());
  CHECK(policyOf("[[budget]]\ntype = 'Shop.Order'\ncount = 10\nbytes = 240").overspentBudgets(heap).empty());
  const auto over =
      policyOf("[[budget]]\ntype = '*.Order'\ncount = 9\n[[budget]]\nbytes = 343").overspentBudgets(heap);
  REQUIRE(over.size() == 2);
  CHECK(over[0].count == 10);
  CHECK(over[0].path.front().edge == "static Shop.Store.orders");
  CHECK(over[1].holder == "the live heap");
  CHECK(over[1].bytes == 344);
}

TEST_CASE("A mistake in a policy is named, with its line") {
  CHECK(mistakeIn("\nfail_onn = 'leak'") == "gcdump.toml:2: unknown key 'fail_onn'. Did you mean fail_on?");
  CHECK(mistakeIn("[[ignore]]\nreason = 'x'\nholdr = 'y'") ==
        "gcdump.toml:3: unknown key 'holdr'. Did you mean holder?");
  CHECK(mistakeIn("[rules]\nstatic_event = 'off'")
            .starts_with("gcdump.toml:2: unknown rule 'static_event'. Did you mean static-event"));
  CHECK(mistakeIn("[rules]\ntimer = 'disabled'").ends_with("The choices are fail, warn, off."));
  CHECK(
      mistakeIn("[[ignore]]\nreason = 'x'\nrule = 'timr'").starts_with("gcdump.toml:3: unknown rule 'timr'"));
  CHECK(mistakeIn("[[ignore]]\nholder = 'y'") == "gcdump.toml:1: this ignore needs a 'reason'");
  CHECK(mistakeIn("[[ignore]]\nreason = 'x'")
            .starts_with("gcdump.toml:1: this ignore would hide every finding"));
  CHECK(mistakeIn("[[budget]]\ntype = 'A'") == "gcdump.toml:1: this table needs 'count', 'bytes' or both");
  CHECK(mistakeIn("[[budget]]\ncount = -1") == "gcdump.toml:2: 'count' must be a whole number, 0 or more");
  CHECK(mistakeIn("[[budget]]\nbytes = 'much'").starts_with("gcdump.toml:2: bytes"));
  CHECK(mistakeIn("rules = 3") == "gcdump.toml:1: 'rules' must be a table");
  CHECK(mistakeIn("fail_on = leak").starts_with("gcdump.toml:1: this is not TOML"));
}

TEST_CASE("A policy saved on Windows reads the same") {
  CHECK(policyOf("\xEF\xBB\xBF"
                 "fail_on = 'warning'\r\n")
            .failsOn == Severity::Warning);
}

TEST_CASE("The nearest policy is found, but none outside the repository") {
  const ScratchFolder scratch;
  scratch.write("gcdump.toml", "fail_on = 'warning'");
  std::filesystem::create_directories(scratch.path() + "/repo/tests");
  CHECK(Policy::nearest(scratch.path() + "/repo/tests").failsOn == Severity::Warning);
  scratch.write("repo/.git", "");
  CHECK(Policy::nearest(scratch.path() + "/repo/tests").failsOn == Severity::Leak);
}

}  // namespace
}  // namespace gcdump
