// What is known of frameworks and libraries, as rows of one table. docs/patterns.md describes its keys.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

namespace gcdump {

/// What a row can ask about a holder.
enum class Aspect : std::uint8_t { Is, Name, Field, Owner, Inside, Member, RefersTo, Carries, Under, Dead };
inline constexpr std::array kAspectNames = {"is",     "name",      "field",   "owner", "inside",
                                            "member", "refers_to", "carries", "under", "dead"};

/// A holder, as far as rows can ask about it.
class Description {
 public:
  void addWord(Aspect aspect, std::string word);
  /// The table that comes with gcdump never matches a type of the program's, which may have any name.
  void addType(Aspect aspect, std::string_view typeName, bool isPrograms);
  bool matches(Aspect aspect, std::string_view glob, bool isBuiltIn) const;

  /// Without field names, rows go by what else they ask.
  bool hasFields = true;

 private:
  struct Term {
    std::string full;
    std::string plain;  ///< What a pattern without a dot is held against.
    bool isPrograms = false;
  };
  std::array<std::vector<Term>, kAspectNames.size()> terms_;
};

struct Pattern {
  struct Condition {
    Aspect aspect = Aspect::Is;
    std::vector<std::string> globs;  ///< Any of them will do.
  };
  std::vector<Condition> conditions;  ///< All must hold.

  /// If these two are empty, the next row that matches gives them.
  std::string rule;
  std::string says;    ///< Follows "500 Shop.Order (+100)".
  std::string calls;   ///< Joins `says` and the program's callback.
  std::string holder;  ///< A name for the holder, instead of its field's.
  std::string advice;
  /// The class among what the members carry that is to be named, where none is the program's.
  std::string victim;

  std::uint64_t limit = 0;
  std::uint64_t usual = 0;  ///< As many as a high load or a large program explains.
  std::uint64_t lifetimeMs = 0;
  /// So many members deserve a warning even where they are not seen to accumulate. 0 for never.
  std::uint64_t warnFrom = 0;
  /// It only describes a kind of collection, and does not know that growth there is a fault.
  bool isGeneric = false;
  bool isOnlyWarning = false;
  bool isHarmless = false;
  /// Its members stay until they are taken out again, so no cache is made of them.
  bool isRegistration = false;
  /// Where it was checked.
  std::string package;
  bool isBuiltIn = false;

  bool matches(const Description& description) const;
  /// Whether the row says what stops the growth, and not what is wrong with it.
  bool excuses() const { return limit != 0 || usual != 0 || isHarmless; }
  /// Whether members leave in the order in which they came.
  bool isQueue() const { return rule == "backlog"; }
  /// Whether members may go by themselves, at a time that a dump does not tell.
  bool isTimer() const { return rule == "timer"; }
};

const std::vector<Pattern>& builtInPatterns();

/// The first row that matches, the user's own before the built-in ones. The last built-in row matches all.
Pattern findPattern(const Description& description, std::span<const Pattern> ownRows);

}  // namespace gcdump
