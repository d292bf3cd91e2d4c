#include "analyzer/shell/session.hpp"

#include <fmt/core.h>

#include "analyzer/graph/lookup.hpp"
#include "analyzer/text/escape.hpp"
#include "analyzer/text/figures.hpp"

namespace gcdump {

SqlStore& ShellSession::sql() {
  if (!sql_) sql_ = std::make_unique<SqlStore>(std::span(&heap_, 1), &interrupt_);
  return *sql_;
}

void ShellSession::print(std::string_view text) {
  constexpr std::size_t kMaxPending = 1 << 16;
  pending_ += text;
  if (pending_.size() < kMaxPending) return;
  flush();
  if (interrupt_) throw Error("interrupted");
}

void ShellSession::printLine(std::string_view text) {
  print(printable(text) + "\n");
}

void ShellSession::printAddress(Address address) {
  print(fmt::format("{:012x}\n", raw(address)));
}

void ShellSession::flush() {
  if (!pending_.empty()) write_(std::exchange(pending_, {}));
}

ObjectId ShellSession::objectAt(const std::string& address) {
  const Address typed = parseAddress(address);
  const ObjectId object = objectContaining(heap_, typed);
  if (const Address start = heap_.snapshot().addressOf(object); start != typed) {
    printLine(fmt::format("{} is an interior address, {} into the object at {}.", toHex(typed),
                          formatQuantity(typed - start, "byte"), toHex(start)));
  }
  return object;
}

void ShellSession::require(Fact fact, std::string_view what) const {
  if (heap_.snapshot().provenance.has(fact)) return;
  throw Error(fmt::format("{} does not record {}. A dump from `gcdump collect` does, and so does a core",
                          heap_.name(), what));
}

}  // namespace gcdump
