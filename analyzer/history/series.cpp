#include "analyzer/history/series.hpp"

#include <fmt/format.h>

#include <map>

#include "dumpfmt/base/parallel.hpp"
#include "dumpfmt/format/dump_size.hpp"
#include "dumpfmt/sources/gcdump/type_names.hpp"
#include "dumpfmt/sources/packed/unpacking.hpp"

namespace gcdump {
namespace {

/// Small dumps are opened several at once. Large ones take turns, so that only one is in memory.
constexpr std::uint64_t kSmallDumpObjects = 200'000;
constexpr std::size_t kSmallFileBytes = 4 << 20;

bool isOneProcess(const Summary& one, const Summary& other) {
  const auto agree = [](std::uint64_t first, std::uint64_t second) {
    return first == 0 || second == 0 || first == second;
  };
  return agree(one.process.recorderId, other.process.recorderId) &&
         agree(one.gauges.processMark, other.gauges.processMark) &&
         (agree(one.process.pid, other.process.pid) ||
          (one.gauges.processMark != 0 && other.gauges.processMark != 0));
}

bool isOneMoment(const ProcessInfo& one, const ProcessInfo& other) {
  return one.recorderId != 0 && one.recorderId == other.recorderId && one.sequence == other.sequence &&
         one.dumpTimeMs == other.dumpTimeMs && one.dumpTimeMs != 0;
}

/// A core holds no clock. Its time is that of its file, which a copy resets.
bool hasOwnTime(const Summary& summary) {
  return summary.process.dumpTimeMs != 0 &&
         (summary.provenance.source != SourceKind::Core || summary.process.startTimeMs != 0);
}

struct OpenedDump {
  std::string path;
  Summary summary;
};

/// Sources without a time of their own keep the order that the user gave.
void sortByTaking(std::vector<OpenedDump>& dumps) {
  const std::uint64_t recorder = dumps.front().summary.process.recorderId;
  const auto isOfRecorder = [&](const Summary& summary) { return summary.process.recorderId == recorder; };
  if (recorder != 0 && std::ranges::all_of(dumps, isOfRecorder, &OpenedDump::summary)) {
    std::ranges::stable_sort(dumps, {}, [](const OpenedDump& dump) { return dump.summary.process.sequence; });
  } else if (std::ranges::all_of(dumps, hasOwnTime, &OpenedDump::summary)) {
    std::ranges::stable_sort(dumps, {},
                             [](const OpenedDump& dump) { return dump.summary.process.dumpTimeMs; });
  }
}

void judgeComparability(Series& series) {
  series.isComparable = series.summaries.size() > 1;
  const ProcessInfo& newest = series.after().process;
  for (std::size_t index = 0; index < series.summaries.size(); ++index) {
    const Summary& summary = series.summaries[index];
    const std::string& name = series.names[index];
    for (const std::string& warning : summary.provenance.warnings)
      series.warnings.push_back(fmt::format("{}: {}", name, warning));
    if (!summary.provenance.isWholeEnough() && series.summaries.size() > 1) {
      series.isComparable = false;
      series.warnings.push_back(name + " is incomplete, so no conclusion is drawn from growth.");
    }
    const ProcessInfo& process = summary.process;
    if (index > 0 && isOneMoment(process, series.summaries[index - 1].process)) {
      series.isComparable = false;
      series.warnings.push_back(
          fmt::format("{} and {} are the same snapshot, so no conclusion is drawn from growth.",
                      series.names[index - 1], name));
    }
    if (newest.dumpTimeMs != 0 && process.dumpTimeMs > newest.dumpTimeMs) {
      series.warnings.push_back(
          fmt::format("{} seems newer than {}. If it is, the dumps are out of order: give the oldest first.",
                      name, series.names.back()));
    }
    if (!process.program.empty() && !newest.program.empty() && process.program != newest.program) {
      series.isComparable = false;
      series.warnings.push_back(fmt::format(
          "{} and {} are from unrelated programs, {} and {}, so no conclusion is drawn from growth.", name,
          series.names.back(), process.program, newest.program));
    } else if (!isOneProcess(summary, series.after())) {
      series.warnings.push_back(fmt::format(
          "{} and {} are from different processes, {} and {}, so a difference need not be growth.", name,
          series.names.back(), process.pid, newest.pid));
    }
  }
}

void renameTypes(Summary& summary, const std::unordered_map<std::string, std::string>& renames) {
  std::map<std::string, TypeSummary> merged;
  for (const TypeSummary& type : summary.types) {
    const auto renamed = renames.find(type.name);
    const std::string& name = renamed == renames.end() ? type.name : renamed->second;
    TypeSummary& sum = merged.try_emplace(name, TypeSummary{name}).first->second;
    sum.count += type.count;
    sum.bytes += type.bytes;
    sum.deadCount += type.deadCount;
    sum.deadBytes += type.deadBytes;
  }
  summary.types.clear();
  for (auto& [name, type] : merged) summary.types.push_back(std::move(type));
}

void matchSources(Series& series) {
  std::vector<std::string> looseNames;
  std::vector<std::string> exactNames;
  for (const Summary& summary : series.summaries) {
    auto& names = summary.provenance.source == SourceKind::GcDumpFile ? looseNames : exactNames;
    for (const TypeSummary& type : summary.types) names.push_back(type.name);
  }
  if (looseNames.empty() || exactNames.empty()) return;
  series.renamedTypes = matchTypeNames(looseNames, exactNames);
  for (Summary& summary : series.summaries) renameTypes(summary, series.renamedTypes);
  series.warnings.emplace_back(
      "A .gcdump has no field names to match holders by, so growth shows only where one holder has more "
      "objects of a "
      "type than the earlier heap had in all.");
}

bool isSmallDump(const std::string& path) {
  const auto file = openInput(path);
  // A packed file may hold a dump of any size.
  return file->bytes().size() < kSmallFileBytes && startsLikeDump(file->bytes()) &&
         (!looksLikeDump(file->bytes()) || objectsInDump(file) < kSmallDumpObjects);
}

/// Also gives the last of the files, which most often is the one to keep whole.
std::pair<std::vector<OpenedDump>, Heap> summarize(const std::vector<std::string>& paths,
                                                   const OpenOptions& options) {
  OpenOptions forEarlier = options;
  forEarlier.cachesOnly = Summary::kIndexName;
  // Looks at every file, so that a wrong name is reported before any long work.
  const bool isSmall = std::ranges::count_if(paths, isSmallDump) == std::ssize(paths);
  Heap last(paths.back(), options);
  std::vector<OpenedDump> dumps(paths.size());
  const auto open = [&](std::size_t index) {
    dumps[index] = {paths[index], index + 1 == paths.size() ? Summary::of(last)
                                                            : Summary::of(Heap(paths[index], forEarlier))};
  };
  if (isSmall) {
    parallelFor(paths.size(), open);
  } else {
    for (std::size_t index = 0; index < paths.size(); ++index) open(index);
  }
  return {std::move(dumps), std::move(last)};
}

Series seriesOf(std::vector<OpenedDump> dumps, const Heap& opened, const OpenOptions& options) {
  std::vector<std::string> given;
  given.reserve(dumps.size());
  for (const OpenedDump& dump : dumps) given.push_back(dump.path);
  sortByTaking(dumps);
  Series series{.last =
                    dumps.back().path == opened.name() ? opened.alias() : Heap(dumps.back().path, options)};
  for (OpenedDump& dump : dumps) {
    series.names.push_back(std::move(dump.path));
    series.summaries.push_back(std::move(dump.summary));
  }
  if (series.names != given) {
    series.warnings.push_back(
        fmt::format("The dumps were given out of order. They are compared as they were taken: {}.",
                    fmt::join(series.names, ", ")));
  }
  judgeComparability(series);
  matchSources(series);
  return series;
}

}  // namespace

TypeSummary Series::typeIn(const Summary& summary, const std::string& name) const {
  const auto renamed = renamedTypes.find(name);
  return summary.typeNamed(renamed == renamedTypes.end() ? name : renamed->second);
}

std::optional<std::uint32_t> Series::testAtAge(std::uint32_t age) const {
  const auto later =
      std::ranges::lower_bound(testStarts, after().process.sequence - age, {}, &TestStart::sequence);
  if (later == testStarts.begin()) return std::nullopt;
  return later - testStarts.begin() - 1;
}

bool Series::knowsWork() const {
  return !positions.empty() || std::ranges::all_of(summaries, [&](const Summary& summary) {
    return summary.provenance.has(Fact::Ages) && summary.process.recorderId == after().process.recorderId;
  });
}

Moment Series::momentOf(std::size_t dump) const {
  const Summary& summary = summaries[dump];
  Moment moment = knowsWork() && summary.provenance.has(Fact::Ages)
                      ? summary.moment
                      : Moment{static_cast<std::uint64_t>(summary.process.dumpTimeMs), dump};
  if (!positions.empty()) moment.work = positions[dump];
  return moment;
}

Series Series::open(const std::vector<std::string>& paths, const OpenOptions& options) {
  auto [dumps, opened] = summarize(paths, options);
  return seriesOf(std::move(dumps), opened, options);
}

std::vector<Series> openLives(const std::vector<std::string>& paths, const OpenOptions& options) {
  auto [dumps, opened] = summarize(paths, options);
  std::vector<std::size_t> lifeOf;
  std::vector<std::size_t> latest;
  for (std::size_t index = 0; index < dumps.size(); ++index) {
    const auto isSame = [&, &all = dumps](std::size_t other) {
      return isOneProcess(all[other].summary, all[index].summary);
    };
    lifeOf.push_back(std::ranges::find_if(latest, isSame) - latest.begin());
    latest.resize(std::max(latest.size(), lifeOf.back() + 1));
    latest[lifeOf.back()] = index;
  }
  const bool isOneSeries = latest.size() == dumps.size();
  std::vector<std::vector<OpenedDump>> grouped(isOneSeries ? 1 : latest.size());
  for (std::size_t index = 0; index < dumps.size(); ++index)
    grouped[isOneSeries ? 0 : lifeOf[index]].push_back(std::move(dumps[index]));
  std::vector<Series> lives;
  lives.reserve(grouped.size());
  for (std::vector<OpenedDump>& life : grouped) lives.push_back(seriesOf(std::move(life), opened, options));
  std::ranges::stable_sort(lives, {}, [](const Series& life) { return life.before().process.dumpTimeMs; });
  return lives;
}

Series Series::of(std::vector<Heap> heaps) {
  std::vector<std::string> names;
  std::vector<Summary> summaries;
  for (const Heap& heap : heaps) {
    names.push_back(heap.name());
    summaries.push_back(Summary::of(heap));
  }
  Series series{std::move(names), std::move(summaries), std::move(heaps.back())};
  judgeComparability(series);
  matchSources(series);
  return series;
}

}  // namespace gcdump
