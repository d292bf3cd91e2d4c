#pragma once

#include <string>
#include <unordered_map>
#include <vector>

#include "analyzer/growth/summary.hpp"

namespace gcdump {

/// One or more dumps of a program in the order in which they were taken. Only the last is kept whole.
struct Series {
  std::vector<std::string> names;
  std::vector<Summary> summaries;  ///< The last dump's too.
  Heap last;
  /// About the dumps as a whole: out of order, unrelated, sampled, incomplete.
  std::vector<std::string> warnings;
  /// Whether growth between them means anything. False for one dump, an incomplete one, or two programs.
  bool isComparable = false;
  /// Where a .gcdump is compared with another kind of dump: the names that the summaries' types were given
  /// instead.
  std::unordered_map<std::string, std::string> renamedTypes;

  /// The totals in one of the summaries for a type as the last dump names it.
  TypeSummary typeIn(const Summary& summary, const std::string& name) const;
  const Summary& before() const { return summaries.front(); }
  const Summary& after() const { return summaries.back(); }

  static Series open(const std::vector<std::string>& paths, const OpenOptions& options);
  /// For heaps that are already in order.
  static Series of(std::vector<Heap> heaps);
};

}  // namespace gcdump
