#include "analyzer/shell/statistics.hpp"

#include <fmt/core.h>

#include "analyzer/text/figures.hpp"

namespace gcdump {

std::string paddedHex(Address address) {
  return fmt::format("{:012x}", raw(address));
}

void Statistics::addFreeBlock(Address methodTable, std::uint64_t size) {
  freeMethodTable_ = methodTable;
  free_ = {free_.count + 1, free_.bytes + size};
}

Statistics::Row Statistics::total() const {
  Row sum = free_;
  for (const Row& row : rows_) sum = {sum.count + row.count, sum.bytes + row.bytes};
  return sum;
}

void Statistics::print(ShellSession& session, Order order) const {
  struct Line {
    Row figures;
    Address methodTable;
    std::string_view name;
  };
  std::vector<Line> lines;
  for (const TypeId type : rows_.ids()) {
    if (rows_[type].count > 0)
      lines.push_back({rows_[type], snapshot_.types[type].methodTable, snapshot_.types[type].name});
  }
  if (free_.count > 0) lines.push_back({free_, freeMethodTable_, "Free"});
  std::ranges::sort(lines, {}, [&](const Line& line) {
    return std::tuple(order == Order::ByCount ? line.figures.count : line.figures.bytes, line.name,
                      line.methodTable);
  });

  Table table{{{"", "MT", Unit::Plain},
               {"", "Count", Unit::Count},
               {"", "TotalSize", Unit::Count},
               {"", "Class Name"}}};
  for (const Line& line : lines) {
    table.rows.push_back(
        {paddedHex(line.methodTable), line.figures.count, line.figures.bytes, std::string(line.name)});
  }
  if (!lines.empty()) session.print("Statistics:\n" + table.text(session.style()));
  const Row sum = total();
  session.printLine(
      fmt::format("Total {} objects, {} bytes", formatCount(sum.count), formatCount(sum.bytes)));
}

}  // namespace gcdump
