#include <filesystem>
#include <nlohmann/json.hpp>

#include "analyzer/check/check_report.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/scratch.hpp"

namespace gcdump {
namespace {

const Finding kEventLeak{.rule = "static-event",
                         .severity = Severity::Leak,
                         .holder = "Shop.Prices.Changed",
                         .type = "Shop.Cart",
                         .count = 50,
                         .bytes = 1200,
                         .example = Address{0x1000},
                         .notes = {"50 carts."}};

CheckReport reportOn(const Finding& finding, const Policy& policy = {}, const Baseline& baseline = {}) {
  const Judgement judgement{.host = "Shop.Tests",
                            .scope = "50 tests",
                            .findings = {{finding, {"Shop.Tests.A.B"}, "my dumps/last.dump"}}};
  return CheckReport::of({judgement}, policy, baseline);
}

bool mentions(const std::string& text, std::string_view part) {
  return text.find(part) != std::string::npos;
}

TEST_CASE("A baseline of version 1 is read, and written back unchanged") {
  const std::string text = contentOf(GCDUMP_SOURCE_DIR "/tests/fixtures/baseline-v1.json");
  const Baseline baseline = Baseline::parse(text, "old.json");
  CHECK(baseline.text() == text);
  CHECK(mentions(text, kEventLeak.fingerprint()));
  CHECK(reportOn(kEventLeak, {}, baseline).passes());

  Finding other = kEventLeak;
  other.rule = "finished-test";
  CHECK(baseline.contains(other));
  other.type = "Shop.Wishlist";
  CHECK_FALSE(reportOn(other, {}, baseline).passes());
}

TEST_CASE("A baseline knows a holder by any field on its path") {
  const Baseline baseline =
      Baseline::parse(contentOf(GCDUMP_SOURCE_DIR "/tests/fixtures/baseline-v1.json"), "old.json");
  Finding renamed{.rule = "growth", .holder = "Library.Table._entries", .type = "Shop.Cart"};
  CHECK_FALSE(baseline.contains(renamed));
  renamed.path = {{"static Shop.Prices.Changed", "Library.Table"}};
  CHECK(baseline.contains(renamed));
  renamed.path = {{"local in Shop.Program.Main", "Shop.Prices"}, {".Changed", "Library.Table"}};
  CHECK(baseline.contains(renamed));
}

TEST_CASE("A baseline knows a leak by a type on its path, unless all timers have that") {
  const auto isKnown = [](const char* rule, const char* type) {
    Baseline baseline;
    baseline.add({.rule = rule, .holder = "Shop.Host._stop", .type = type});
    Finding deeper{.rule = rule, .holder = "Shop.Host._stop", .type = "Shop.Job"};
    deeper.place = deeper.holder;
    deeper.path = {{"static Shop.Host._stop", type}};
    return baseline.contains(deeper);
  };
  CHECK(isKnown("cancellation-registration", "System.Threading.CancellationTokenSource"));
  CHECK_FALSE(isKnown("timer", "System.Threading.TimerQueueTimer"));
}

TEST_CASE("What is no baseline is refused") {
  for (const char* text : {"", "<<<<<<< HEAD", "[]", R"({"findings": []})",
                           R"({"format": "gcdump-baseline", "version": 2, "findings": []})",
                           R"({"format": "gcdump-baseline", "version": 1, "findings": [{"rule": 3}]})"}) {
    CHECK_THROWS_AS(Baseline::parse(text, "b.json"), Error);
  }
}

TEST_CASE("The text names the tests and gives the gcroot command") {
  CHECK(reportOn(kEventLeak).text() ==
        "Checked Shop.Tests: 50 tests\n"
        "\n"
        "FAIL  leak static-event: Shop.Prices.Changed   retains 1.2 kB\n"
        "   50 carts.\n"
        "   Traced to Shop.Tests.A.B.\n"
        "   In Shop.Tests; fingerprint " +
            kEventLeak.fingerprint() +
            ".\n"
            "   $ gcroot 1000 'my dumps/last.dump'\n"
            "\n"
            "gcdump check failed: 1 failing finding.\n");
}

TEST_CASE("An ignored finding is listed apart, with its reason") {
  const CheckReport report = reportOn(kEventLeak, {.ignores = {{.reason = "Known.", .holder = "Shop.*"}}});
  CHECK(report.passes());
  CHECK(report.json()["findings"].empty());
  CHECK(report.json()["suppressed"][0]["reason"] == "Known.");
  CHECK(mentions(report.junit(), R"(<skipped message="Known." />)"));
  CHECK(Json::parse(report.sarif("1"))["runs"][0]["results"].empty());
}

TEST_CASE("A known timer hides no other, even of the same type") {
  const auto timer = [](const std::string& type, const std::string& callback) {
    return Finding{.rule = "timer",
                   .holder = "System.Threading.TimerQueue",
                   .type = type,
                   .path = {{.type = "System.Threading.TimerQueueTimer"}, {.type = type}},
                   .place = "System.Threading.TimerQueueTimer._next",
                   .callback = callback,
                   .isRegistration = true};
  };
  const Finding known = timer("System.Threading.TimerQueueTimer", "Shop.Prices.Refresh");
  Baseline written;
  written.add(known);
  const Baseline baseline = Baseline::parse(written.text(), "b.json");
  CHECK(baseline.contains(known));
  CHECK_FALSE(baseline.contains(timer(known.type, "Shop.Stock.Refresh")));
  CHECK_FALSE(baseline.contains(timer("Shop.Poller", "Shop.Poller.Poll")));
}

TEST_CASE("Paths start at the top of the repository, wherever in it the check runs") {
  const ScratchFolder scratch;
  std::filesystem::create_directories(scratch.path() + "/tests/unit");
  scratch.write(".git", "");
  Finding finding = kEventLeak;
  finding.origins = {
      {.method = "M", .file = std::filesystem::canonical(scratch.path()) / "src/Cart.cs", .line = 7}};
  const std::filesystem::path before = std::filesystem::current_path();
  std::filesystem::current_path(scratch.path() + "/tests/unit");
  const std::string annotations = reportOn(finding).github();
  const std::string located = reportOn(finding).sarif("1");
  const std::string unlocated = reportOn(kEventLeak, {.path = "../gcdump.toml"}).sarif("1");
  std::filesystem::current_path(before);
  CHECK(mentions(annotations, "::error file=src/Cart.cs,line=7,"));
  CHECK(mentions(located, R"("uri": "src/Cart.cs")"));
  CHECK(mentions(unlocated, R"("uri": "tests/gcdump.toml")"));
}

TEST_CASE("Paths do not pass through symbolic links") {
  const ScratchFolder scratch;
  std::filesystem::create_directories(scratch.path() + "/repository/.git");
  std::filesystem::create_directories(scratch.path() + "/repository/src");
  std::filesystem::create_directory_symlink("src", scratch.path() + "/repository/shared");
  std::filesystem::create_directory_symlink("repository", scratch.path() + "/workspace");
  const std::filesystem::path before = std::filesystem::current_path();
  std::filesystem::current_path(scratch.path() + "/workspace");
  const std::string path = repositoryPath(scratch.path() + "/workspace/shared/Cart.cs");
  std::filesystem::current_path(before);
  CHECK(path == "src/Cart.cs");
}

TEST_CASE("A SARIF rule has the texts that GitHub requires, the same for any finding") {
  const auto ruleOf = [](const Finding& finding) {
    return Json(Json::parse(reportOn(finding).sarif("1"))["runs"][0]["tool"]["driver"]["rules"].at(0));
  };
  Finding advised = kEventLeak;
  advised.advice = "Unsubscribe each {type}.";
  CHECK(ruleOf(advised) == ruleOf(kEventLeak));
  for (const char* key : {"shortDescription", "fullDescription", "help"})
    CHECK_FALSE(ruleOf(kEventLeak).at(key).at("text").get<std::string>().empty());
}

TEST_CASE("The token that resumes workflow commands is new each time") {
  const auto firstLine = [] {
    const std::string commands = reportOn(kEventLeak).github();
    return commands.substr(0, commands.find('\n'));
  };
  const std::string first = firstLine();
  CHECK(first.starts_with("::stop-commands::"));
  CHECK(first != firstLine());
}

TEST_CASE("A doubt or a failed command never passes, in any format") {
  CheckReport report = CheckReport::of({{.doubt = "no test host was recorded"}}, {}, {});
  CHECK_FALSE(report.passes());
  CHECK(mentions(report.junit(), R"(errors="1")"));
  CHECK(mentions(report.github(),
                 "::error title=gcdump check::Cannot judge the run: no test host was recorded."));
  CHECK(mentions(report.markdown(), "no test host was recorded"));
  CHECK(mentions(report.sarif("1"), R"("executionSuccessful": false)"));
  report = {.commandStatus = 1};
  CHECK_FALSE(report.passes());
}

TEST_CASE("Names from a dump stay text") {
  Finding finding = kEventLeak;
  finding.holder = "a\n::error::b,c%\x1b<d>{0}[e](f)";
  finding.origins = {{.method = "M", .file = "/_/src/My File,1.cs", .line = 7}};
  const CheckReport report = reportOn(finding);
  for (const std::string& text : {report.text(), report.github(), report.junit(), report.markdown()}) {
    CHECK_FALSE(mentions(text, "\n::error::"));
    CHECK_FALSE(mentions(text, "\x1b"));
  }
  CHECK(mentions(report.github(), "::error file=src/My File%2C1.cs,line=7,title=leak static-event%3A a"));
  CHECK_FALSE(mentions(report.junit(), "<d>"));
  const Json result = Json::parse(report.sarif("1"))["runs"][0]["results"][0];
  CHECK(mentions(result["message"]["text"], "{{0}}[e] (f)"));
  CHECK(result["locations"][0]["physicalLocation"]["artifactLocation"]["uri"] == "src/My%20File%2C1.cs");
}

}  // namespace
}  // namespace gcdump
