// One thing that is wrong, with its evidence and its fix.
#pragma once

#include <string>
#include <vector>

#include "analyzer/graph/retention_path.hpp"
#include "analyzer/history/ledger.hpp"
#include "analyzer/verdict/judge.hpp"

namespace gcdump {

enum class Severity : std::uint8_t { Leak, Warning };

/// How sure the evidence of growth is.
enum class Confidence : std::uint8_t { High, Medium, Low, NoGrowth };

/// Where objects of a finding were allocated.
struct Origin {
  /// The innermost method of the program's own, else the innermost one.
  std::string method;
  std::string file;  ///< Empty without a portable PDB.
  std::uint32_t line = 0;
  bool isPrograms = false;
  /// How many recorded allocations stand behind this. 0 for a line that was found in the code.
  std::uint64_t samples = 0;
  std::vector<std::string> stack;  ///< Innermost first.
  /// Not of the victims, but of objects that they hold.
  bool isOfContents = false;
};

/// What the judge saw, as far as a reader wants to know.
struct Grounds {
  Verdict verdict;
  std::size_t dumps = 1;
  std::uint64_t spanMs = 0;  ///< From where the evidence starts to the last dump.
  std::uint64_t members = 0;
  /// The members of the first dump that had any, and how many of them are still there.
  std::uint64_t earlier = 0;
  std::uint64_t stillThere = 0;

  static Grounds of(const Verdict& verdict, const HolderHistory& history);
};

/// The type of a finding about malloc that no object owns.
inline constexpr const char* kRawMemory = "native memory";

/// Data alone: report/wording.hpp makes the sentences. Figures are for the last dump.
struct Finding {
  std::string rule;
  Severity severity = Severity::Warning;
  std::string holder;
  /// Of the victims: the objects that should be gone.
  std::string type;
  std::uint64_t count = 0;
  /// Retained: what the holder's objects, or else the victims, dominate.
  std::uint64_t bytes = 0;
  Address example{};  ///< 0 where no victim is on the heap.
  RetentionPath path;

  Confidence confidence = Confidence::NoGrowth;
  std::int64_t countGrowth = 0;
  std::int64_t bytesGrowth = 0;
  /// Victims, and all that the holder holds, in each dump. Empty for a finding from one dump.
  std::vector<std::uint64_t> countHistory;
  std::vector<std::uint64_t> bytesHistory;

  /// Memory outside the heap that goes with it, and its growth. With `isMalloc` that is the size of chunks,
  /// and otherwise what stacks or code took while the finding grew.
  std::uint64_t nativeBytes = 0;
  std::int64_t nativeGrowth = 0;
  std::vector<std::uint64_t> nativeHistory;  ///< As `bytesHistory`, or empty.
  bool isMalloc = false;

  /// Other holders of the victims, which must let go too.
  std::vector<std::string> sharedWith;
  /// What fixing this holder alone would free, and what fixing those too would. Set where `sharedWith` is.
  std::uint64_t bytesFreedAlone = 0;
  std::uint64_t bytesFreedTogether = 0;

  /// For a finding about a holder: the field that has the members, and the words of its pattern.
  std::string place;
  std::string says;
  std::string calls;
  std::string callback;
  std::uint64_t items = 0;     ///< Where the victims are collections of numbers: how many those have.
  std::uint64_t disposed = 0;  ///< Of the victims.
  bool isRegistration = false;
  std::optional<Grounds> grounds;
  std::vector<std::uint32_t> testsThatAdded;  ///< See Leftovers::tests.
  /// The rows of the ledger that it explains.
  std::vector<AccountId> accounts;
  /// In how many lives of the process it was found, and the dump that its addresses are from.
  std::size_t lives = 1;
  std::string dump;

  /// What a rule has to say besides, as whole sentences.
  std::vector<std::string> notes;
  std::vector<std::string> code;  ///< Lines of disassembly.
  std::vector<Origin> origins;    ///< The commonest first. The program's own, if there are any.
  std::string advice;

  /// Adds the growth and the accounts of another finding that is the same bug.
  void takeIn(const Finding& symptom);
  void setVerdict(const Verdict& verdict, const HolderHistory& history);
  void setMalloc(std::uint64_t size, std::int64_t growth);
  /// Its bytes of both kinds in each dump.
  std::vector<std::uint64_t> sizeHistory() const;
  /// From the rule, holder and type, so it survives rebuilds and unrelated edits.
  std::string fingerprint() const;
};

std::string_view severityName(Severity severity);
std::string_view confidenceName(Confidence confidence);

/// Worst first: leaks, then by confidence, growth and size, native bytes included.
void sortFindings(std::vector<Finding>& findings);

/// Sets type, count, bytes, example, path and origins from the victims, and the holder if it is still empty.
/// There must be at least one victim; dead ones give no path.
void describeVictims(Finding& finding, const Heap& heap, std::span<const ObjectId> victims);

/// Where those of the objects were allocated whose allocation was recorded. Failing that, nothing.
std::vector<Origin> originsOf(const Heap& heap, std::span<const ObjectId> objects);
/// The same for the sampled calls of malloc that `wanted` accepts.
std::vector<Origin> mallocOriginsOf(const Heap& heap, const std::function<bool(const MallocSample&)>& wanted);
/// Where the program called a method of one of these classes, as far as any sample of either kind saw it.
std::vector<Origin> callersOf(const Heap& heap, std::initializer_list<std::string_view> classGlobs);
/// Merges sites by the place in the program's own code. Each comes with its weight.
std::vector<Origin> originsOf(const Heap& heap, const std::vector<std::pair<SiteId, std::uint64_t>>& sites);

}  // namespace gcdump
