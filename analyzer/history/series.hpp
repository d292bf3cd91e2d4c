// Dumps as people have them, sorted into the lives of processes.
#pragma once

#include <unordered_map>

#include "analyzer/history/summary.hpp"

namespace gcdump {

struct TestStart {
  std::uint32_t sequence = 0;  ///< The recorder's.
  /// The position of the first start by which this test and all before it have ended, as far as is known.
  std::uint32_t endedBy = 0;
};

/// The dumps of one life of a process, in the order in which they were taken. Only the last is kept whole.
struct Series {
  std::vector<std::string> names;
  std::vector<Summary> summaries;  ///< The last dump's too.
  Heap last;
  /// About the dumps as a whole: out of order, unrelated, sampled, incomplete.
  std::vector<std::string> warnings;
  /// Whether growth between them means anything. False for one dump, one that lacks much, or two programs.
  bool isComparable = false;
  /// Where a .gcdump is compared with another kind of dump: the names that the summaries' types were given
  /// instead.
  std::unordered_map<std::string, std::string> renamedTypes;
  /// A better measure of work than the recorder's, for each dump, such as the tests that have run. Or empty.
  std::vector<std::uint64_t> positions;
  /// In a test run, by sequence. Otherwise empty.
  std::vector<TestStart> testStarts;

  /// The test that had started last when an object of this age was made, as a position in `testStarts`.
  std::optional<std::uint32_t> testAtAge(std::uint32_t age) const;
  const Summary& before() const { return summaries.front(); }
  const Summary& after() const { return summaries.back(); }
  /// The totals in one of the summaries for a type as the last dump names it.
  TypeSummary typeIn(const Summary& summary, const std::string& name) const;
  bool knowsWork() const;
  /// Unless the work is known, it is the dump's number.
  Moment momentOf(std::size_t dump) const;

  /// For files that are known to be of one process.
  static Series open(const std::vector<std::string>& paths, const OpenOptions& options);
  /// For heaps that are already in order.
  static Series of(std::vector<Heap> heaps);
};

/// One series for each process, the one that started last at the end. If no process has two dumps, they are
/// all one series, since comparing them is then what was asked for.
std::vector<Series> openLives(const std::vector<std::string>& paths, const OpenOptions& options);

}  // namespace gcdump
