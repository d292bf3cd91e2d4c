#include "analyzer/history/type_changes.hpp"

#include "analyzer/history/identity.hpp"
#include "analyzer/text/figures.hpp"

namespace gcdump {

std::vector<TypeChange> typeChanges(const Series& series) {
  const std::vector<TypeSummary>& after = series.after().types;
  const auto survivors = survivorsByType(series);
  std::vector<TypeChange> changes;
  for (std::size_t index = 0; index < after.size(); ++index) {
    const TypeSummary before = series.before().typeNamed(after[index].name);
    if (after[index].count == 0) continue;
    changes.push_back(
        {after[index].name, before.count, after[index].count, before.bytes, after[index].bytes});
    // What was only weakly reachable, and is alive again, counts as new.
    if (survivors) changes.back().survived = std::min((*survivors)[index], before.count);
  }
  for (const TypeSummary& before : series.before().types) {
    if (before.count == 0 || series.after().typeNamed(before.name).count != 0) continue;
    changes.push_back({before.name, before.count, 0, before.bytes, 0});
    if (survivors) changes.back().survived = 0;
  }
  std::ranges::sort(changes, {}, [](const TypeChange& change) {
    return std::tuple(changeBetween(change.bytesAfter, change.bytesBefore), ~change.bytesAfter,
                      std::string_view(change.name));
  });
  return changes;
}

}  // namespace gcdump
