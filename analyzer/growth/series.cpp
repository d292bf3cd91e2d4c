#include "analyzer/growth/series.hpp"

#include <fmt/core.h>

#include <map>
#include <numeric>

#include "dumpfmt/base/parallel.hpp"
#include "dumpfmt/format/dump_size.hpp"
#include "dumpfmt/import/gcdump/type_names.hpp"

namespace gcdump {
namespace {

/// Small dumps are opened several at once. Large ones take turns, so that only one is in memory.
constexpr std::uint64_t kSmallDumpObjects = 200'000;
constexpr std::size_t kSmallFileBytes = 4 << 20;

bool isOneProcess(const ProcessInfo& one, const ProcessInfo& other) {
  if (one.recorderId != 0 && other.recorderId != 0) return one.recorderId == other.recorderId;
  return one.pid == 0 || other.pid == 0 || one.pid == other.pid;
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

/// Positions in the order of taking. Sources without a time of their own keep the order that the user gave.
std::vector<std::size_t> orderOfTaking(const std::vector<Summary>& summaries) {
  std::vector<std::size_t> order(summaries.size());
  std::iota(order.begin(), order.end(), 0);
  const auto all = [&](const auto& holds) {
    return std::ranges::all_of(summaries, holds, &Summary::process);
  };
  const std::uint64_t recorder = summaries.front().process.recorderId;
  if (recorder != 0 && all([&](const ProcessInfo& process) { return process.recorderId == recorder; })) {
    std::ranges::stable_sort(order, {}, [&](std::size_t index) { return summaries[index].process.sequence; });
  } else if (std::ranges::all_of(summaries, hasOwnTime) && all([&](const ProcessInfo& process) {
               return isOneProcess(process, summaries.front().process);
             })) {
    std::ranges::stable_sort(order, {},
                             [&](std::size_t index) { return summaries[index].process.dumpTimeMs; });
  }
  return order;
}

void judgeComparability(Series& series) {
  series.isComparable = series.summaries.size() > 1;
  const ProcessInfo& newest = series.after().process;
  for (std::size_t index = 0; index < series.summaries.size(); ++index) {
    const Summary& summary = series.summaries[index];
    const std::string& name = series.names[index];
    for (const std::string& warning : summary.provenance.warnings)
      series.warnings.push_back(fmt::format("{}: {}", name, warning));
    if (summary.provenance.isIncomplete && series.summaries.size() > 1) {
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
    } else if (!isOneProcess(process, newest)) {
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
  const auto file = MappedFile::open(path);
  return file->bytes().size() < kSmallFileBytes &&
         (!looksLikeDump(file->bytes()) || objectsInDump(file) < kSmallDumpObjects);
}

}  // namespace

TypeSummary Series::typeIn(const Summary& summary, const std::string& name) const {
  const auto renamed = renamedTypes.find(name);
  return summary.typeNamed(renamed == renamedTypes.end() ? name : renamed->second);
}

Series Series::open(const std::vector<std::string>& paths, const OpenOptions& options) {
  OpenOptions forEarlier = options;
  forEarlier.cachesOnly = Summary::kIndexName;
  // Looks at every file, so that a wrong name is reported before any long work.
  const bool isSmall = std::ranges::count_if(paths, isSmallDump) == std::ssize(paths);
  Heap last(paths.back(), options);
  std::vector<Summary> summaries(paths.size());
  const auto summarize = [&](std::size_t index) {
    summaries[index] =
        index + 1 == paths.size() ? Summary::of(last) : Summary::of(Heap(paths[index], forEarlier));
  };
  if (isSmall) {
    parallelFor(paths.size(), summarize);
  } else {
    for (std::size_t index = 0; index < paths.size(); ++index) summarize(index);
  }

  const std::vector<std::size_t> order = orderOfTaking(summaries);
  if (order.back() + 1 != paths.size()) last = Heap(paths[order.back()], options);
  Series series{.last = std::move(last)};
  std::string listed;
  for (const std::size_t index : order) {
    series.names.push_back(paths[index]);
    series.summaries.push_back(std::move(summaries[index]));
    listed += (listed.empty() ? "" : ", ") + paths[index];
  }
  if (!std::ranges::is_sorted(order)) {
    series.warnings.push_back(
        "The dumps were given out of order. They are compared as they were taken: " + listed + ".");
  }
  judgeComparability(series);
  matchSources(series);
  return series;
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
