#include "analyzer/inspect/balance_report.hpp"

#include <fmt/format.h>

#include "analyzer/text/escape.hpp"
#include "analyzer/text/figures.hpp"

namespace gcdump {
namespace {

/// A part gets a line of its own from this share of the whole on.
constexpr std::int64_t kShareOfOwnLine = 20;

std::string findingsBehind(const BalanceRow& row, std::span<const Finding> findings) {
  std::vector<std::string> shares;
  for (std::size_t index = 0; index < findings.size() && row.part == MemoryPart::MallocInUse; ++index) {
    const Finding& finding = findings[index];
    const auto bytes =
        row.bytes.size() > 1 ? finding.nativeGrowth : static_cast<std::int64_t>(finding.nativeBytes);
    if (finding.isMalloc && bytes > 0 && bytes * kShareOfOwnLine >= row.amount())
      shares.push_back(fmt::format("{} in finding {}", formatBytes(bytes), index + 1));
  }
  return fmt::to_string(fmt::join(shares, ", "));
}

}  // namespace

std::string balanceHeadline(const Balance& balance) {
  const BalanceRow total = balance.total();
  std::string text = total.name + " " + formatBytes(total.bytes.front());
  if (total.bytes.size() > 1)
    text += fmt::format(" -> {} ({})", formatBytes(total.bytes.back()), formatBytesChange(total.amount()));
  if (balance.measure == Balance::Measure::Committed)
    text += "; a core does not tell how much of it is resident";
  return text;
}

std::string balanceText(const Balance& balance, std::span<const Finding> findings, const Style& style) {
  if (balance.measure == Balance::Measure::Objects) return "";
  std::vector<BalanceRow> rows = balance.rows;
  std::ranges::stable_sort(rows, std::greater{}, &BalanceRow::amount);
  std::int64_t whole = 0;
  for (const BalanceRow& row : rows) whole += std::abs(row.amount());
  const auto figure = [&](std::int64_t amount) {
    return fmt::format("{:>10}",
                       rows.front().bytes.size() > 1 ? formatBytesChange(amount) : formatBytes(amount));
  };
  std::string text = balanceHeadline(balance) + "\n";
  std::int64_t rest = 0;
  std::size_t others = 0;
  for (const BalanceRow& row : rows) {
    if (row.part == MemoryPart::Live ||
        (row.amount() != 0 && std::abs(row.amount()) * kShareOfOwnLine >= whole)) {
      const std::string behind = findingsBehind(row, findings);
      text += fmt::format("{}  {}{}\n", figure(row.amount()), printable(row.name),
                          behind.empty() ? "" : style.dim("   " + behind));
    } else if (row.amount() != 0) {
      rest += row.amount();
      ++others;
    }
  }
  return others == 0
             ? text
             : text + fmt::format("{}  in {}\n", figure(rest), formatQuantity(others, "smaller part"));
}

Table balanceTable(const Balance& balance) {
  const bool isSeries = balance.total().bytes.size() > 1;
  Table table{{{"name", balance.total().name}, {"bytes_after", "Size", Unit::Bytes}}};
  if (isSeries) table.headings.insert(table.headings.begin() + 1, {"bytes_before", "Before", Unit::Bytes});
  for (const BalanceRow& row : balance.rows) {
    if (row.part == MemoryPart::MallocUnread && std::ranges::max(row.bytes) == 0) continue;
    table.rows.push_back({row.name, row.bytes.back()});
    if (isSeries) table.rows.back().insert(table.rows.back().begin() + 1, row.bytes.front());
  }
  return table;
}

std::string_view measureName(const Balance& balance) {
  constexpr std::array<std::string_view, 3> kNames = {"objects", "committed", "resident"};
  return kNames[raw(balance.measure)];
}

}  // namespace gcdump
