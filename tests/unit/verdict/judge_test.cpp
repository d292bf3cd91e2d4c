#include "analyzer/verdict/judge.hpp"

#include <random>

#include "tests/support/catch.hpp"

namespace gcdump {
namespace {

/// Members of 100 bytes, in dumps that are a minute apart and say nothing else.
HolderHistory counted(const std::vector<std::uint64_t>& counts) {
  HolderHistory history;
  for (const std::uint64_t count : counts) {
    const std::uint64_t dump = history.readings.size() + 1;
    history.readings.push_back({count, count * 100, {dump * 60'000, dump}});
  }
  return history;
}

/// One recorded dump of 1,000 members after 100 s of even work, with a sample of each of these ages.
HolderHistory sampled(std::uint64_t oldest, std::uint64_t newest, double siteSurvival) {
  HolderHistory history{
      .readings = {{1000, 100'000, {100'000, 100'000}}}, .knowsWork = true, .siteSurvival = siteSurvival};
  for (std::uint64_t sample = 0; sample <= 40; ++sample) {
    const std::uint64_t at = oldest + (newest - oldest) * sample / 40;
    history.births.push_back({at, at});
  }
  return history;
}

TEST_CASE("counts alone must rise by more than a healthy holder swings") {
  CHECK(judge(counted({100, 400})).isLeak());
  CHECK(judge(counted({100, 150})).state() == State::Unclear);
  CHECK(judge(counted({100, 110, 120, 130, 140, 150})).isLeak());
  CHECK(judge(counted({100, 100})).state() == State::Standing);
  CHECK_FALSE(judge(counted({50, 300, 20, 280, 10, 200})).isLeak());
}

TEST_CASE("a holder that lost bytes is no leak") {
  HolderHistory history = counted({100, 400});
  history.readings.front().bytes = 50'000;
  CHECK_FALSE(judge(history).isLeak());
}

TEST_CASE("a flat or falling interval is no veto") {
  CHECK(judge(counted({2000, 4000, 4000, 6000})).isLeak());
  CHECK(judge(counted({2000, 4000, 3600, 5600, 7600, 6840})).isLeak());
  CHECK(judge(counted({2000, 4000, 4000})).isLeak());
  CHECK(judge(counted({0, 300, 300, 300, 300})).state() == State::Levelled);
}

TEST_CASE("a burst in one dump does not make steady growth look level") {
  HolderHistory history = counted({260, 300, 470, 440, 810, 590, 610, 810});
  history.knowsWork = GENERATE(true, false);
  CHECK(judge(history).state() != State::Levelled);
}

TEST_CASE("what came in one short stretch between two dumps may have been loaded") {
  const auto bornEvery = [](std::uint64_t step) {
    HolderHistory history{.readings = {{0, 0, {1000, 1000}}, {4000, 200'000, {7000, 7000}}},
                          .knowsWork = true};
    for (std::uint64_t sample = 1; sample <= 5; ++sample)
      history.births.push_back({0, 6900 - (5 - sample) * step});
    return judge(history);
  };
  CHECK(bornEvery(50).reason == Reason::MayBeLoading);
  CHECK(bornEvery(1200).isLeak());
}

TEST_CASE("members that all came since the last snapshot are no leak beside a few older parts") {
  const auto judged = [](const std::vector<double>& counts) {
    HolderHistory history = sampled(60'000, 99'000, 1.0);
    history.readings.back().at.timeMs = 600;
    for (Birth& birth : history.births) birth.timeMs = 590;
    for (const double count : counts) {
      const std::uint64_t snapshot = history.cohorts.size() + 1;
      history.cohorts.push_back({{snapshot * 100, snapshot * 100'000 / counts.size()}, count});
    }
    return judge(history);
  };
  CHECK_FALSE(judged({1, 0, 0, 0, 1, 998}).isLeak());
  CHECK(judged({100, 180, 180, 180, 180, 180}).isLeak());
}

TEST_CASE("a limit or a lifetime holds until it is passed") {
  HolderHistory history = counted({100, 400});
  history.expected.limit = 400;
  CHECK(judge(history).state() == State::Bounded);
  history.expected = {.limit = 399};
  CHECK(judge(history).isLeak());
  history.expected = {.lifetimeMs = 120'000};
  CHECK(judge(history).state() == State::Bounded);
  history.expected = {.lifetimeMs = 30'000};
  CHECK(judge(history).isLeak());
}

TEST_CASE("sampled births tell since when and how fast") {
  const Verdict steady = judge(sampled(1000, 99'000, 1));
  CHECK(steady.isLeak());
  CHECK(std::abs(steady.bytesPerMinute - 60'000) < 6000);
  CHECK(judge(sampled(100, 5000, 1)).reason == Reason::BornAtStart);
  CHECK(judge(sampled(90'000, 100'000, 0.1)).state() == State::TurningOver);
  CHECK(judge(sampled(60'000, 100'000, 1)).isLeak());
}

/// A recorded holder that gains `gains[n]` members before snapshot n, for `work[n]`, and keeps them all.
HolderHistory keeping(const std::vector<std::uint64_t>& gains, const std::vector<std::uint64_t>& work) {
  HolderHistory history{.knowsWork = true, .knowsSurvival = true};
  Reading reading;
  for (std::size_t dump = 0; dump < gains.size(); ++dump) {
    reading.stillThere = reading.count += gains[dump];
    reading.bytes = reading.count * 100;
    reading.at = {reading.at.timeMs + 60'000, reading.at.work + work[dump]};
    history.readings.push_back(reading);
    history.cohorts.push_back({reading.at, static_cast<double>(gains[dump])});
  }
  return history;
}

TEST_CASE("no idle interval clears a leak, and no further dump of the same") {
  for (std::uint32_t seed = 0; seed < 2000; ++seed) {
    INFO(seed);
    std::mt19937 random(seed);
    std::vector<std::uint64_t> work(2 + random() % 8);
    std::vector<std::uint64_t> gains;
    const std::uint64_t pace = 1 + random() % 20;
    for (std::uint64_t& amount : work) {
      amount = 20 + random() % 200;
      gains.push_back(amount * pace * (80 + random() % 40) / 100);
    }
    REQUIRE(judge(keeping(gains, work)).isLeak());
    for (int idle = 0; idle < 3; ++idle) {
      const auto at = static_cast<std::ptrdiff_t>(1 + random() % work.size());
      work.insert(work.begin() + at, 0);
      gains.insert(gains.begin() + at, 0);
      REQUIRE(judge(keeping(gains, work)).isLeak());
    }
  }
}

/// Dump n has `counts[n]` members, and the last one still has `kept[n]` that came just before dump n.
HolderHistory layered(const std::vector<std::uint64_t>& counts, const std::vector<std::uint64_t>& kept) {
  HolderHistory history = keeping(kept, std::vector<std::uint64_t>(kept.size(), 50));
  for (std::size_t dump = 0; dump < counts.size(); ++dump) history.readings[dump].count = counts[dump];
  return history;
}

TEST_CASE("a leak shows under traffic that is far larger") {
  HolderHistory history = layered({304, 33, 204, 80, 306, 109, 112, 280}, {14, 7, 9, 11, 10, 15, 7, 207});
  CHECK(judge(history).reason == Reason::SomeAlwaysStay);
  history.readings = {history.last()};
  CHECK(judge(history).reason == Reason::SomeAlwaysStay);
  CHECK_FALSE(judge(layered({304, 33, 204, 80, 306, 109, 112, 280}, {1, 0, 0, 0, 0, 2, 7, 270})).isSuspect());
}

TEST_CASE("a full cache that drops its oldest is no leak") {
  CHECK_FALSE(judge(layered(std::vector<std::uint64_t>(8, 100), {30, 10, 10, 10, 10, 10, 10, 10})).isLeak());
}

TEST_CASE("a cache that has stopped filling under the same load is no leak") {
  CHECK(judge(keeping({100, 100, 100, 0, 0, 0}, std::vector<std::uint64_t>(6, 50))).state() ==
        State::Levelled);
  CHECK(judge(keeping({250, 250, 250, 250, 0, 0}, {50, 50, 100, 50, 50, 25})).state() == State::Levelled);
  CHECK(judge(keeping({400, 200, 100, 50, 25, 12}, std::vector<std::uint64_t>(6, 50))).state() ==
        State::Levelled);
}

TEST_CASE("a few heavy members that come on every occasion are past the floor, and past what is usual") {
  HolderHistory history = keeping({2, 2, 2, 2, 2}, std::vector<std::uint64_t>(5, 50));
  CHECK_FALSE(judge(history).isLeak());
  history.expected = {.heavyBytes = 800, .usual = 1000};
  CHECK(judge(history).isLeak());
  history.expected.limit = 10;
  CHECK(judge(history).state() == State::Bounded);

  HolderHistory peaks = keeping({20, 0, 30, 0, 30}, std::vector<std::uint64_t>(5, 50));
  peaks.expected = {.heavyBytes = 100'000, .usual = 1000};
  CHECK(judge(peaks).reason == Reason::Usual);
  peaks.expected.heavyBytes = 800;
  CHECK(judge(peaks).state() == State::Unclear);
}

TEST_CASE("bytes that keep rising are a leak, though the members stay as many") {
  const auto weighing = [](const std::vector<std::uint64_t>& megabytes) {
    HolderHistory history = counted(std::vector<std::uint64_t>(megabytes.size(), 1));
    for (std::size_t dump = 0; dump < megabytes.size(); ++dump)
      history.readings[dump].bytes = megabytes[dump] << 20;
    history.expected = {.heavyBytes = 1 << 20, .usual = 1000};
    return history;
  };
  CHECK(judge(weighing({16, 32, 48, 48, 64})).isLeak());
  CHECK(judge(weighing({16, 32})).state() == State::Unclear);
  CHECK_FALSE(judge(weighing({16, 32, 48, 64, 65, 65, 65, 65})).isLeak());
  HolderHistory cache = weighing({16, 32, 48, 64});
  cache.hasExpiringMembers = true;
  CHECK_FALSE(judge(cache).isLeak());
}

TEST_CASE("one dump cannot tell a table whose values are replaced from one that grows") {
  HolderHistory history = keeping({2500, 60, 50, 70, 60, 50, 70, 60}, std::vector<std::uint64_t>(8, 50));
  history.readings = {history.last()};
  CHECK(judge(history).reason == Reason::MayBeReplacing);
}

TEST_CASE("the layers of a small table are a leak only once dumps have seen its members last") {
  HolderHistory history = layered({60, 50, 70, 55, 75, 60, 80, 61}, {4, 8, 8, 8, 8, 8, 8, 9});
  history.expected = {.floor = 50, .mayWarmUp = true, .floorOfAges = 80};
  CHECK_FALSE(judge(history).isLeak());
  history.veterans = {20, 20};
  CHECK(judge(history).isLeak());
}

TEST_CASE("young members that were seen to last are a leak, whichever of them were sampled") {
  HolderHistory history{.readings = {{450, 65'000, {30, 86}, 400}, {900, 130'000, {70, 96}, 900}},
                        .knowsWork = true,
                        .knowsSurvival = true,
                        .cohorts = {{{30, 86}, 400}, {{70, 96}, 500}}};
  for (const std::uint64_t work : {61, 62, 65, 66, 67, 68, 88, 89, 90, 91, 92, 93, 94})
    history.births.push_back({work / 2, work});
  history.siteSurvival = GENERATE(0.67, 0.78, 0.89, 1.0);
  CHECK(judge(history).isLeak());
  history.siteSurvival = 0.4;
  CHECK_FALSE(judge(history).isLeak());
}

TEST_CASE("a short flat stretch does not clear what the ages show") {
  HolderHistory history = keeping({20, 20, 20, 20, 20, 20, 20, 2}, std::vector<std::uint64_t>(8, 50));
  history.readings.erase(history.readings.begin(), history.readings.end() - 2);
  CHECK(judge(history).isLeak());
}

TEST_CASE("a holder that loses even its long-standing members has no sediment") {
  HolderHistory history = layered({23, 39, 55, 90, 96, 100, 116, 120}, {10, 10, 10, 12, 15, 20, 20, 23});
  REQUIRE(judge(history).reason == Reason::SomeAlwaysStay);
  history.expected.isQueue = true;
  CHECK_FALSE(judge(history).isLeak());
  history.expected.isQueue = false;
  history.veterans = {50, 30};
  CHECK_FALSE(judge(history).isLeak());
}

TEST_CASE("a table that was filled at the start may only be replaced, however late the first snapshot came") {
  HolderHistory history = keeping({190, 30, 30, 30, 30, 30, 30, 30}, {400, 50, 50, 50, 50, 50, 50, 50});
  history.readings = {history.last()};
  REQUIRE(judge(history).isLeak());
  for (std::uint64_t work = 10; work < 20; ++work) history.births.push_back({work, work});
  CHECK(judge(history).reason == Reason::MayBeReplacing);
}

}  // namespace
}  // namespace gcdump
