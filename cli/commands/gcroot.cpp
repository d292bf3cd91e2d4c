#include <fmt/core.h>

#include <cstdlib>
#include <optional>

#include "analyzer/graph/lookup.hpp"
#include "analyzer/inspect/gcroot_report.hpp"
#include "cli/framework/console.hpp"
#include "cli/framework/dump_choice.hpp"
#include "cli/framework/shared_options.hpp"

namespace gcdump {
namespace {

/// The type of the object that starts at the address, or "".
std::string typeStartingAt(const Heap& heap, Address address) {
  const Snapshot& snapshot = heap.snapshot();
  const ObjectId object = snapshot.objectAt(address);
  return isSome(object) && snapshot.addressOf(object) == address ? snapshot.typeOf(object).name : "";
}

class GcRootCommand : public Command {
 public:
  void declare(Usage& usage) override {
    usage.add({"ADDRESS", &address_, "Of an object or its inside, in hex. Leave it out with --type"});
    usage.add({"DUMP", &dump_, "Default: $GCDUMP_DUMP, else the newest dump in this folder"});
    usage.add({"--type", &type_, "Show who holds the instances of a type", "NAME"});
    usage.add({"--all", &search_.findsAll, "List every holder that must let go"});
    usage.add({"--no-stacks", &search_.skipsStacks, "Ignore what threads' stacks hold"});
    usage.add({"--limit", &limit_, "The most paths to list. Default: 10", "N"});
    usage.add({"--from", &earlier_, "The address is from this earlier dump of the same run", "DUMP"});
    output_.declare(usage, {"text", "json"});
    input_.declare(usage);
  }

  ExitCode run() override {
    search_.limit = limit_ == 0 ? SIZE_MAX : limit_;
    if (!type_.empty()) {
      if (!dump_.empty() || !earlier_.empty()) throw Error("--type takes no address and no --from");
      dump_ = address_;
      const Heap heap = openDump(std::nullopt);
      return deliver(heap, gcrootTypeReport(heap, type_, search_, output_.format(), output_.style()));
    }
    if (address_.empty() || (dump_.empty() && isDumpFile(address_)))
      throw Error("give an address, or --type NAME. See `gcroot --help`.");
    if (!dump_.empty() && isDumpFile(address_) && !isDumpFile(dump_)) std::swap(address_, dump_);
    const Address address = parseAddress(address_);
    if (earlier_.empty()) {
      const Heap heap = openDump(address);
      return deliver(heap, gcrootReport(heap, address, search_, output_.format(), output_.style()));
    }
    const Heap heap = openDump(std::nullopt);
    return deliver(heap, gcrootFromReport(input_.open(earlier_), address, heap, search_, output_.format(),
                                          output_.style()));
  }

 private:
  ExitCode deliver(const Heap& heap, const std::string& report) const {
    output_.deliver(report, heap.snapshot().provenance.warnings);
    return ExitCode::Done;
  }

  Heap openDump(std::optional<Address> address) const {
    if (!dump_.empty()) return input_.open(dump_);
    if (const char* chosen = std::getenv("GCDUMP_DUMP"); chosen != nullptr && *chosen != '\0') {
      printNote("Using " + std::string(chosen) + ", from $GCDUMP_DUMP.");
      return input_.open(chosen);
    }
    const std::vector<std::string> dumps = dumpsInCurrentFolder();
    if (dumps.empty()) throw Error("there is no dump in this folder. Name one, or set GCDUMP_DUMP.");
    Heap newest = input_.open(dumps.front());
    if (address) refuseDisagreement(newest, std::span(dumps).subspan(1), *address);
    printNote("Using " + dumps.front() + ", the newest dump in this folder.");
    return newest;
  }

  /// An address that was copied from an older dump would silently name another object in the newest.
  void refuseDisagreement(const Heap& newest, std::span<const std::string> others, Address address) const {
    const std::string type = typeStartingAt(newest, address);
    for (const std::string& other : others) {
      std::string otherType;
      try {
        otherType = typeStartingAt(input_.open(other), address);
      } catch (const Error&) {
        continue;  // No address can have come from a dump that does not open.
      }
      if (otherType.empty() || otherType == type) continue;
      throw Error(fmt::format(
          "the dumps in this folder disagree about {0}: it is {1} in {2}, and a {3} in {4}. Name the dump: "
          "gcroot {0} DUMP",
          toHex(address), type.empty() ? "no object" : "a " + type, newest.name(), otherType, other));
    }
  }

  std::string address_;
  std::string dump_;
  std::string type_;
  std::string earlier_;
  std::uint64_t limit_ = RootSearch{}.limit;
  RootSearch search_;
  InputOptions input_;
  OutputOptions output_;
};

const Registration<GcRootCommand> kGcRootRegistration(
    {"gcroot", CommandGroup::FindLeaks, "Show why an object is alive",
     "gcroot 7fde100ffa28 b.dump\ngcroot --type Chat.Connection b.dump"});

}  // namespace
}  // namespace gcdump
