// What shell commands work with: the heap, the output, and the state that lasts from one command to the next.
#pragma once

#include <atomic>
#include <memory>

#include "analyzer/report/table.hpp"
#include "analyzer/sql/query_output.hpp"
#include "analyzer/sql/store.hpp"

namespace gcdump {

class ShellSession {
 public:
  /// Setting `interrupt`, as a signal handler may, makes a long listing or query fail.
  ShellSession(const Heap& heap, Style style, TextSink write, std::atomic<bool>& interrupt)
      : heap_(heap), style_(style), write_(std::move(write)), interrupt_(interrupt) {}

  const Heap& heap() const { return heap_; }
  const Style& style() const { return style_; }
  SqlStore& sql();

  /// Text that is already printable.
  void print(std::string_view text);
  void print(const Table& table) { print(table.text(style_)); }
  /// Makes the text printable.
  void printLine(std::string_view text);
  /// In the twelve digits of SOS.
  void printAddress(Address address);
  void flush();

  /// The object at a typed address. Says so if the address is an interior one.
  ObjectId objectAt(const std::string& address);
  /// Throws unless the source has the fact. `what` is how a user calls it.
  void require(Fact fact, std::string_view what) const;

  bool isOver = false;
  bool foundBrokenHeap = false;

 private:
  const Heap& heap_;
  Style style_;
  TextSink write_;
  std::atomic<bool>& interrupt_;
  std::string pending_;
  std::unique_ptr<SqlStore> sql_;
};

}  // namespace gcdump
