// `dumpobj` and `dumparray`: what is inside one object.
#include <fmt/core.h>

#include <array>
#include <map>

#include "analyzer/graph/lookup.hpp"
#include "analyzer/graph/retention_path.hpp"
#include "analyzer/shell/commands.hpp"
#include "analyzer/shell/statistics.hpp"
#include "analyzer/shell/values.hpp"
#include "analyzer/text/figures.hpp"
#include "analyzer/text/source_names.hpp"

namespace gcdump {
namespace {

constexpr std::uint64_t kPointerSize = 8;
constexpr std::size_t kMaxShownStringLength = 4096;

/// Inherited ones too, by offset. An embedded struct is left out where its own fields are known.
std::vector<FieldId> fieldsInOrder(const Snapshot& snapshot, const Type& type) {
  std::map<std::pair<std::uint32_t, std::string_view>, FieldId> byPlace;
  const auto add = [&](const std::vector<FieldId>& fields) {
    for (const FieldId field : fields) {
      if (isSome(field))
        byPlace.try_emplace({snapshot.fields[field].offset, snapshot.fields[field].name}, field);
    }
  };
  add(type.slots);
  add(type.fields);
  // The count ends a damaged dump's ring of base types.
  TypeId base = type.kind == TypeKind::Array ? kNone<TypeId> : type.base;
  for (std::size_t depth = 0; isSome(base) && depth < snapshot.types.size(); ++depth) {
    add(snapshot.types[base].fields);
    base = snapshot.types[base].base;
  }
  std::vector<FieldId> fields;
  for (const auto& [place, field] : byPlace) {
    if (!fields.empty() && place.second.starts_with(snapshot.fields[fields.back()].name + "."))
      fields.pop_back();
    fields.push_back(field);
  }
  return fields;
}

/// The fields of an object, or of one struct in an array.
struct FieldGroup {
  Address start{};  ///< From which the fields' offsets count.
  std::uint64_t size = 0;
  std::map<FieldId, ObjectId> targets;
};

std::string fieldValue(const Heap& heap, const FieldGroup& group, std::span<const FieldId> remaining) {
  const auto& fields = heap.snapshot().fields;
  const Field& field = fields[remaining.front()];
  const auto stored = static_cast<metadata::ElementType>(field.elementType);
  if (const auto target = group.targets.find(remaining.front()); target != group.targets.end()) {
    return objectSummary(heap, target->second);
  }
  if (isReference(stored)) return "null";
  const std::uint64_t end = remaining.size() > 1 ? fields[remaining[1]].offset : group.size;
  return valueText(heap.values(), group.start + field.offset, stored,
                   end > field.offset ? end - field.offset : 1);
}

void printFields(ShellSession& session, std::span<const FieldId> fields, const FieldGroup& group,
                 std::uint64_t shownBase) {
  const Snapshot& snapshot = session.heap().snapshot();
  Table table{{{"", "Offset", Unit::Plain}, {"", "Name"}, {"", "Type"}, {"", "Value"}}};
  for (std::size_t index = 0; index < fields.size(); ++index) {
    const Field& field = snapshot.fields[fields[index]];
    table.rows.push_back({toHex(shownBase + field.offset), sourceFieldName(field.name),
                          shortTypeName(field.typeName),
                          fieldValue(session.heap(), group, fields.subspan(index))});
  }
  session.print(table);
}

void printHeader(ShellSession& session, ObjectId object) {
  const Heap& heap = session.heap();
  const Snapshot& snapshot = heap.snapshot();
  const Type& type = snapshot.typeOf(object);
  const auto line = [&](std::string_view label, std::string_view text) {
    session.printLine(fmt::format("{:<13}{}", label, text));
  };
  line("Name:", type.name);
  line("MethodTable:", paddedHex(type.methodTable));
  line("Size:", fmt::format("{0}({0:#x}) bytes", snapshot.sizeOf(object)));
  if (isSome(type.module)) line("Assembly:", snapshot.modules[type.module].assembly);
  line("State:", fmt::format("{}, {}", heap.paths().isLive(object) ? "live" : "garbage",
                             generationName(snapshot.generationOf(object))));
  const std::uint32_t length = snapshot.objects.lengths[object];
  if (type.componentSize > 0 && snapshot.provenance.has(Fact::Lengths)) line("Length:", formatCount(length));
  if (type.kind != TypeKind::String) return;
  if (const auto text = stringBytes(heap.values(), snapshot.addressOf(object), length)) {
    line("String:", quotedText(*text, kMaxShownStringLength));
  }
}

void printReferences(ShellSession& session, ObjectId object, bool includesFields) {
  const Snapshot& snapshot = session.heap().snapshot();
  snapshot.objects.visitReferences(object, [&](const Reference& reference) {
    if (includesFields || reference.kind != ReferenceKind::Slot) {
      session.printLine(referenceName(snapshot, object, reference) + " " +
                        objectSummary(session.heap(), reference.target));
    }
    return true;
  });
}

void noteMissingValues(ShellSession& session) {
  if (session.heap().values().ranges.empty()) {
    session.print(session.style().dim(fmt::format("This dump has no values: {}.", kHowToGetValues)) + "\n");
  }
}

void printObjectFields(ShellSession& session, ObjectId object) {
  const Snapshot& snapshot = session.heap().snapshot();
  const Type& type = snapshot.typeOf(object);
  const std::vector<FieldId> fields = fieldsInOrder(snapshot, type);
  if (type.kind == TypeKind::Array || type.kind == TypeKind::String || fields.empty()) return;
  // An object's size includes the header word before it and its MethodTable pointer.
  FieldGroup group{snapshot.addressOf(object) + kPointerSize,
                   std::max<std::uint64_t>(type.baseSize, 2 * kPointerSize) - 2 * kPointerSize};
  snapshot.objects.visitReferences(object, [&](const Reference& reference) {
    group.targets[snapshot.fieldOf(object, reference)] = reference.target;
    return true;
  });
  session.printLine("Fields:");
  printFields(session, fields, group, kPointerSize);
}

void runDumpObj(ShellSession& session, const ShellArguments& arguments) {
  const Snapshot& snapshot = session.heap().snapshot();
  const ObjectId object = session.objectAt(arguments.operands.front());
  const bool isArray = snapshot.typeOf(object).kind == TypeKind::Array;
  printHeader(session, object);
  if (!arguments.has("-nofields")) printObjectFields(session, object);
  const bool listsAll = arguments.has("-refs") || (!isArray && !snapshot.provenance.has(Fact::Fields));
  if (listsAll || !isArray) printReferences(session, object, listsAll);
  if (isArray) {
    session.printLine("`dumparray " + toHex(snapshot.addressOf(object)) + "` lists its elements.");
  } else if (!arguments.has("-nofields")) {
    noteMissingValues(session);
  }
}

class ArrayListing {
 public:
  ArrayListing(ShellSession& session, const ShellArguments& arguments, ObjectId array)
      : session_(session),
        snapshot_(session.heap().snapshot()),
        array_(array),
        type_(snapshot_.typeOf(array)),
        fields_(fieldsInOrder(snapshot_, type_)),
        showsDetails_(arguments.has("-details")),
        showsFields_(showsDetails_ && !arguments.has("-nofields")),
        // The base size includes the header word, which lies before the array.
        elements_(snapshot_.addressOf(array) + type_.baseSize - kPointerSize) {
    const std::uint64_t length = snapshot_.objects.lengths[array];
    next_ = arguments.number("-start").value_or(0);
    if (next_ > 0 && next_ >= length)
      throw Error(fmt::format("-start is past the end: the array has {}", formatQuantity(length, "element")));
    end_ = next_ + std::min(length - next_, arguments.number("-length").value_or(length));
  }

  void print() {
    if (!type_.slots.empty()) {
      snapshot_.objects.visitReferences(array_, [&](const Reference& reference) {
        if (reference.kind != ReferenceKind::Slot || reference.slot < next_ * type_.slots.size()) return true;
        printUpTo(std::min(end_, reference.slot / type_.slots.size()));
        targets_[snapshot_.fieldOf(array_, reference)] = reference.target;
        return next_ < end_;
      });
    }
    printUpTo(end_);
  }

 private:
  void printUpTo(std::uint64_t end) {
    for (; next_ < end; ++next_) {
      printElement(
          {elements_ + next_ * type_.componentSize, type_.componentSize, std::exchange(targets_, {})});
    }
  }

  void printElement(const FieldGroup& element) {
    const Heap& heap = session_.heap();
    std::string text;
    if (type_.slots == std::vector{kNone<FieldId>}) {
      text = element.targets.empty() ? "null" : objectSummary(heap, element.targets.begin()->second);
    } else if (fields_.size() <= 1 && type_.slots.empty()) {
      const auto stored = fields_.empty()
                              ? primitiveType()
                              : static_cast<metadata::ElementType>(snapshot_.fields[fields_[0]].elementType);
      text = valueText(heap.values(), element.start, stored, element.size);
    } else {
      for (std::size_t index = 0; index < fields_.size() && !showsFields_; ++index) {
        text += fmt::format("{}{} = {}", index == 0 ? "" : ", ",
                            sourceFieldName(snapshot_.fields[fields_[index]].name),
                            fieldValue(heap, element, std::span(fields_).subspan(index)));
      }
    }
    session_.printLine(fmt::format("[{}] {}", next_, text));
    if (const auto target = element.targets.find(kNone<FieldId>);
        showsDetails_ && target != element.targets.end()) {
      printHeader(session_, target->second);
      if (showsFields_) printObjectFields(session_, target->second);
    } else if (showsFields_ && !fields_.empty() && text.empty()) {
      printFields(session_, fields_, element, 0);
    }
  }

  metadata::ElementType primitiveType() const {
    constexpr std::array<std::string_view, 12> kNames = {"Boolean", "Char",   "SByte",  "Byte",
                                                         "Int16",   "UInt16", "Int32",  "UInt32",
                                                         "Int64",   "UInt64", "Single", "Double"};
    for (std::size_t index = 0; index < kNames.size(); ++index) {
      if (type_.name.starts_with(fmt::format("System.{}[", kNames[index]))) {
        return makeId<metadata::ElementType>(raw(metadata::ElementType::Boolean) + index);
      }
    }
    return metadata::ElementType::ValueType;
  }

  ShellSession& session_;
  const Snapshot& snapshot_;
  ObjectId array_;
  const Type& type_;
  std::vector<FieldId> fields_;
  bool showsDetails_;
  bool showsFields_;
  Address elements_;
  std::uint64_t next_ = 0;
  std::uint64_t end_ = 0;
  std::map<FieldId, ObjectId> targets_;  ///< Of element `next_`.
};

void runDumpArray(ShellSession& session, const ShellArguments& arguments) {
  const Snapshot& snapshot = session.heap().snapshot();
  const ObjectId array = session.objectAt(arguments.operands.front());
  const Type& type = snapshot.typeOf(array);
  if (type.kind != TypeKind::Array)
    throw Error(fmt::format("that is a {}, not an array: use dumpobj", type.name));
  session.require(Fact::Lengths, "the elements of arrays, only what `dumpobj -refs` lists");
  ArrayListing listing(session, arguments, array);
  printHeader(session, array);
  if (!type.slots.empty() || !session.heap().values().ranges.empty()) listing.print();
  if (type.slots != std::vector{kNone<FieldId>}) noteMissingValues(session);
}

}  // namespace

ShellCommand dumpObjCommand() {
  return {"dumpobj",
          "do",
          "ADDRESS",
          1,
          1,
          "Show an object's fields",
          "dumpobj 7f12a4000028",
          {{"-nofields", "", "Leave out the fields"}, {"-refs", "", "List every reference"}},
          runDumpObj};
}

ShellCommand dumpArrayCommand() {
  return {"dumparray",
          "da",
          "ADDRESS",
          1,
          1,
          "Show an array's elements",
          "dumparray -start 100 -length 10 7f12a4000028",
          {{"-start", "INDEX", "Begin at this element"},
           {"-length", "N", "Show at most N elements"},
           {"-details", "", "Show each element as dumpobj does"},
           {"-nofields", "", "With -details, leave out the fields"}},
          runDumpArray};
}

}  // namespace gcdump
