// The findings that a code base already had, so that only new ones fail. docs/ci.md has the format.
#pragma once

#include <set>
#include <string>

#include "analyzer/findings/finding.hpp"

namespace gcdump {

class Baseline {
 public:
  static constexpr int kVersion = 1;

  void add(const Finding& finding);
  /// Also under another rule: which one sees a leak first can depend on the order of the tests.
  /// A holder is known by its own field too, and by any type between it and its victims.
  bool contains(const Finding& finding) const;
  std::size_t size() const { return entries_.size(); }

  /// Sorted and free of figures, so that the file changes only when a leak comes or goes.
  std::string text() const;
  static Baseline parse(std::string_view text, const std::string& path);

 private:
  struct Entry {
    std::string fingerprint;
    std::string rule;
    std::string holder;
    std::string type;
    /// Where the type does not tell one timer or subscriber from another: the method that it calls.
    std::string callback;

    auto operator<=>(const Entry&) const = default;  // NOLINT(modernize-use-nullptr)
  };

  std::set<Entry> entries_;
};

}  // namespace gcdump
