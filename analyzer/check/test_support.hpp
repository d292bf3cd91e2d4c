// What test frameworks, runners, mocking libraries and the hook hold for themselves: test cases, results,
// arguments, output, proxies. The `test-support` rows of the pattern table say whose types those are.
#pragma once

#include "analyzer/check/class_names.hpp"
#include "analyzer/findings/finding.hpp"
#include "analyzer/patterns/pattern.hpp"

namespace gcdump {

class TestSupport {
 public:
  TestSupport(const Heap& heap, std::span<const Pattern> ownRows);

  /// By the name of a type, or of a member with its type.
  bool owns(std::string_view name) const;
  /// Whether test support, not the code under test, decides how long the victims live. A fixture that a
  /// framework holds is the program's own again, with all that it holds.
  bool holds(const Finding& finding) const;

 private:
  bool isMentionedIn(std::string_view type) const;
  bool ownsContentsOf(ObjectId victim) const;

  const Snapshot& snapshot_;
  std::vector<Pattern> rows_;
  ClassNames programs_;
};

}  // namespace gcdump
