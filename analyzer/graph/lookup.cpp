#include "analyzer/graph/lookup.hpp"

#include <fmt/core.h>

#include <array>
#include <cctype>
#include <charconv>
#include <functional>

#include "analyzer/graph/type_totals.hpp"
#include "analyzer/text/source_names.hpp"
#include "analyzer/text/suggestions.hpp"

namespace gcdump {
namespace {

constexpr std::array<std::pair<std::string_view, std::string_view>, 15> kKeywords = {{{"bool", "Boolean"},
                                                                                      {"byte", "Byte"},
                                                                                      {"sbyte", "SByte"},
                                                                                      {"char", "Char"},
                                                                                      {"short", "Int16"},
                                                                                      {"ushort", "UInt16"},
                                                                                      {"int", "Int32"},
                                                                                      {"uint", "UInt32"},
                                                                                      {"long", "Int64"},
                                                                                      {"ulong", "UInt64"},
                                                                                      {"float", "Single"},
                                                                                      {"double", "Double"},
                                                                                      {"decimal", "Decimal"},
                                                                                      {"string", "String"},
                                                                                      {"object", "Object"}}};

std::string plainSpelling(std::string_view name) {
  std::string plain;
  for (std::size_t start = 0; start < name.size();) {
    const std::size_t end = std::min(name.find_first_of(" <>,[]+", start), name.size());
    const std::string_view word = name.substr(start, end - start);
    const auto* keyword = std::ranges::find(kKeywords, word, &decltype(kKeywords)::value_type::first);
    plain += keyword != kKeywords.end() ? "System." + std::string(keyword->second) : std::string(word);
    if (end < name.size() && name[end] != ' ') plain += name[end] == '+' ? '.' : name[end];
    start = end + 1;
  }
  return plain;
}

std::string lowerCase(std::string text) {
  for (char& letter : text) letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  return text;
}

bool endsWithName(std::string_view name, const std::string& ending) {
  return name == ending || name.ends_with("." + ending);
}

}  // namespace

Address parseAddress(std::string_view text) {
  std::string digits = lowerCase(std::string(text));
  std::erase_if(digits, [](unsigned char letter) { return letter == '`' || std::isspace(letter) != 0; });
  const char* start = digits.data() + (digits.starts_with("0x") ? 2 : 0);
  const char* end = digits.data() + digits.size();
  std::uint64_t value = 0;
  const auto [stop, error] = std::from_chars(start, end, value, 16);
  if (error != std::errc{} || stop != end)
    throw Error(fmt::format("'{}' is not an address, which is hex like 7fde100ffa28", text));
  return Address{value};
}

ObjectId objectContaining(const Heap& heap, Address address) {
  const ObjectId object = heap.snapshot().objectAt(address);
  if (isSome(object)) return object;
  const Region* region = heap.snapshot().regionAt(address);
  throw Error(
      fmt::format("{} has no object at {}: that is {}. Objects move, so an address is good only for the dump "
                  "that it came from",
                  heap.name(), toHex(address),
                  region != nullptr ? "free space in " + std::string(generationName(region->generation))
                                    : "outside the managed heap"));
}

std::vector<TypeId> typesNamed(const Heap& heap, std::string_view name) {
  const Snapshot& snapshot = heap.snapshot();
  const TypeTotals& totals = heap.totals();
  const std::string typed = plainSpelling(name);
  const std::string typedShort = shortTypeName(typed);
  const bool hasNamespace = typed.find('.') < typed.find('<');
  const std::array<std::function<bool(const std::string&)>, 5> readings = {
      [&](const std::string& type) { return type == name; },
      [&](const std::string& type) {
        return plainSpelling(type) == typed || plainSpelling(sourceTypeName(type)) == typed;
      },
      [&](const std::string& type) {
        const std::string plain = plainSpelling(type);
        return endsWithName(plain, typed) ||
               (shortTypeName(plain) == typedShort &&
                (!hasNamespace || plain.starts_with(typed.substr(0, typed.find('<')))));
      },
      [&](const std::string& type) {
        return type.ends_with('>') &&
               endsWithName(type.substr(0, type.find('<')), typed.substr(0, typed.find('`')));
      },
      [&](const std::string& type) {
        return endsWithName(lowerCase(plainSpelling(type)), lowerCase(typed));
      }};
  for (const auto& matches : readings) {
    std::vector<TypeId> types;
    for (const TypeId type : snapshot.types.ids()) {
      if (totals.endOfInstances[type] != 0 && matches(snapshot.types[type].name)) types.push_back(type);
    }
    if (!types.empty()) return types;
  }
  refuseTypeName(heap, name);
}

void refuseTypeName(const Heap& heap, std::string_view name) {
  const Snapshot& snapshot = heap.snapshot();
  const TypeTotals& totals = heap.totals();
  std::vector<std::string> names;
  for (const TypeId type : snapshot.types.ids()) {
    if (totals.endOfInstances[type] != 0) names.push_back(snapshot.types[type].name);
  }
  throw Error(fmt::format("{} has no object of type '{}'.{}", heap.name(), name, didYouMean(name, names)));
}

std::string_view generationName(Generation generation) {
  constexpr std::array<std::string_view, raw(Generation::Unknown) + 1> kNames = {
      "gen0", "gen1", "gen2", "LOH", "POH", "frozen", "unknown"};
  return kNames[raw(generation)];
}

}  // namespace gcdump
