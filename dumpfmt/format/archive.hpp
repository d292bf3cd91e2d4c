// Maps the describe() functions of records onto sections, so that one description both writes and reads.
//
// A member of a table is a number, or a list: a std::string, or a std::vector of numbers or of strings.
#pragma once

#include <span>
#include <string>
#include <type_traits>
#include <vector>

#include "dumpfmt/format/sections.hpp"

namespace gcdump {

template <class T>
concept Number = std::is_arithmetic_v<T> || std::is_enum_v<T>;

/// A bool is stored as a byte, since a file may hold any value there.
template <Number T>
using Stored = std::conditional_t<std::is_same_v<T, bool>, std::uint8_t, T>;

/// Calls `visit(name, pointer)` for each member that Row::describe lists.
template <class Row, class Visit>
void visitMembers(Visit visit) {
  struct Table {
    Visit& member;
  } table{visit};
  Row::describe(table);
}

/// What the two directions share. Derived supplies array().
template <class Derived>
class Archive {
 public:
  void column(const std::string& name, auto& column) { self().array(name, column, Encoding::Planes, {}); }
  /// For a column whose neighbours are close, as in a sorted one.
  void ascending(const std::string& name, auto& column) { self().array(name, column, Encoding::Deltas, {}); }
  void targets(const std::string& name, auto& column, const Column<std::uint32_t>& firstReference) {
    self().array(name, column, Encoding::Targets, firstReference.span());
  }
  void sparse(const std::string& name, auto& sparse) {
    ascending(name + ".object", sparse.objects);
    column(name + ".value", sparse.values);
  }

 private:
  Derived& self() { return static_cast<Derived&>(*this); }
};

class ArchiveWriter : public Archive<ArchiveWriter> {
 public:
  /// Whether the columns that it is given end their sections.
  enum class Columns : bool { End, GoOn };

  explicit ArchiveWriter(SectionWriter& sections, Columns columns = Columns::End)
      : sections_(sections), columns_(columns) {}

  template <class T, class Index>
  void array(const std::string& name, const Column<T, Index>& column, Encoding encoding,
             std::span<const std::uint32_t> firstReference) {
    const auto write = columns_ == Columns::End ? &SectionWriter::add : &SectionWriter::addPart;
    (sections_.*write)(name, std::as_bytes(column.span()), {sizeof(T), encoding, firstReference});
  }
  template <class Row>
  void table(const std::string& name, const std::vector<Row>& rows) {
    writeRows(name, std::span(rows));
  }
  template <class Row>
  void record(const std::string& name, const Row& row) {
    writeRows(name, std::span(&row, 1));
  }
  template <Number T>
  void value(const std::string& name, T value) {
    const Column<Stored<T>> single(1, value);
    column(name, single);
  }

 private:
  template <class Row>
  void writeRows(const std::string& name, std::span<const Row> rows) {
    value(name, std::uint64_t{rows.size()});
    visitMembers<Row>([&]<class T>(const char* member, T Row::*pointer) {
      Cells<T> cells;
      for (const Row& row : rows) cells.add(row.*pointer);
      cells.write(*this, name + "." + member);
    });
  }

  template <class List>
  struct Cells {
    Column<std::uint32_t> lengths;
    Cells<typename List::value_type> items;

    void add(const List& list) {
      lengths.add(static_cast<std::uint32_t>(list.size()));
      for (const auto& item : list) items.add(item);
    }
    void write(ArchiveWriter& archive, const std::string& name) const {
      archive.column(name, lengths);
      items.write(archive, name + ".items");
    }
  };
  template <Number T>
  struct Cells<T> {
    Column<Stored<T>> values;

    void add(T value) { values.add(value); }
    void write(ArchiveWriter& archive, const std::string& name) const { archive.column(name, values); }
  };

  SectionWriter& sections_;
  Columns columns_;
};

/// A section that the file lacks leaves its member at the default.
class ArchiveReader : public Archive<ArchiveReader> {
 public:
  static constexpr std::uint64_t kMaxTableBytes = std::uint64_t{4} << 30;

  explicit ArchiveReader(const SectionReader& sections) : sections_(sections) {}

  template <class T, class Index>
  void array(const std::string& name, Column<T, Index>& column, Encoding encoding,
             std::span<const std::uint32_t> firstReference) {
    column = {sections_.read(name, {sizeof(T), encoding, firstReference}), sections_.count(name)};
  }
  template <class Row>
  void table(const std::string& name, std::vector<Row>& rows) {
    std::uint64_t count = 0;
    value(name, count);
    bool isBacked = count == 0;
    visitMembers<Row>(
        [&](const char* member, auto) { isBacked |= sections_.count(name + "." + member) == count; });
    if (!isBacked || count > kMaxTableBytes / sizeof(Row)) {
      sections_.failDamaged("table " + name + " claims " + std::to_string(count) + " rows");
    }
    rows.resize(count);
    readRows(name, std::span(rows));
  }
  template <class Row>
  void record(const std::string& name, Row& row) {
    readRows(name, std::span(&row, 1));
  }
  template <Number T>
  void value(const std::string& name, T& value) {
    if (sections_.count(name) != 0) Cells<T>(*this, name, 1).next(value);
  }

 private:
  template <class Row>
  void readRows(const std::string& name, std::span<Row> rows) {
    visitMembers<Row>([&]<class T>(const char* member, T Row::*pointer) {
      if (sections_.count(name + "." + member) == 0) return;
      Cells<T> cells(*this, name + "." + member, rows.size());
      for (Row& row : rows) cells.next(row.*pointer);
    });
  }

  template <Number T>
  struct NumberCells {
    Column<Stored<T>> values;
    std::size_t position = 0;

    NumberCells(ArchiveReader& archive, const std::string& name, std::uint64_t count) {
      if (archive.sections_.count(name) != count || count > kMaxTableBytes / sizeof(std::string)) {
        archive.sections_.failDamaged("section " + name + " has a wrong length");
      }
      archive.column(name, values);
    }
    void next(T& value) { value = static_cast<T>(values[position++]); }
    std::uint64_t sum() const {
      std::uint64_t total = 0;
      for (const auto value : values) total += value;
      return total;
    }
  };
  template <class List>
  struct Cells {
    NumberCells<std::uint32_t> lengths;
    Cells<typename List::value_type> items;

    Cells(ArchiveReader& archive, const std::string& name, std::uint64_t count)
        : lengths(archive, name, count), items(archive, name + ".items", lengths.sum()) {}
    void next(List& list) {
      std::uint32_t length = 0;
      lengths.next(length);
      if constexpr (Number<typename List::value_type>) {
        const auto* first = items.values.data() + items.position;
        list.assign(first, first + length);
        items.position += length;
      } else {
        list.resize(length);
        for (auto& item : list) items.next(item);
      }
    }
  };
  template <Number T>
  struct Cells<T> : NumberCells<T> {
    using NumberCells<T>::NumberCells;
  };

  const SectionReader& sections_;
};

}  // namespace gcdump
