#include "analyzer/shell/shell.hpp"

#include <fmt/core.h>

#include <deque>

#include "analyzer/shell/shortest_chain.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/heap_builder.hpp"
#include "tests/support/scratch.hpp"

namespace gcdump {
namespace {

class Prompt {
 public:
  explicit Prompt(Snapshot snapshot)
      : heap(std::move(snapshot)),
        session_(
            heap, {}, [this](std::string_view text) { output_ += text; }, interrupt) {}

  /// Each {} in the line is an object's address. Runs of blanks in the answer become one.
  template <class... Objects>
  std::string run(std::string_view line, Objects... objects) {
    runShellLine(session_, fmt::format(fmt::runtime(line), address(objects)...));
    std::string text = std::exchange(output_, {});
    text.erase(
        std::unique(text.begin(), text.end(), [](char one, char next) { return one == ' ' && next == ' '; }),
        text.end());
    return text;
  }

  std::string address(ObjectId object) const {
    return fmt::format("{:012x}", raw(heap.snapshot().addressOf(object)));
  }

  Heap heap;
  std::atomic<bool> interrupt = false;

 private:
  std::string output_;
  ShellSession session_;
};

struct Library {
  Library() {
    HeapBuilder builder;
    books = builder.objects("Lib.Book", 3);
    lost = builder.object("Lib.Book", {{"_sequel", books[0]}});
    shelf = builder.object("Lib.Book[]", 400);
    builder.setElement(shelf, 1, books[0]);
    builder.setElement(shelf, 399, books[1]);
    builder.object("System.Collections.Generic.Dictionary<System.Int32, Lib.Book>");
    builder.object("Lib.Evil\x1b[2J");
    builder.startRegion(Generation::Large);
    scan = builder.object("System.Byte[]", 90'000);
    room = builder.object("Lib.Room", {{"_shelf", shelf}, {"_scan", scan}, {"_open", books[2]}});
    builder.addStatic("Lib.Room", "Main", room);
    builder.addRoot(RootKind::PinnedHandle, books[2]);
    builder.addRoot(RootKind::WeakShortHandle, lost);
    builder.snapshot().gc.registeredForFinalization.append(std::vector{books[1], lost});
    builder.snapshot().provenance.provide(
        {Fact::Handles, Fact::Finalization, Fact::Generations, Fact::Lengths});
    builder.snapshot().types[builder.type("Lib.Room")].methodTable = Address{0x7f5a00001230};
    prompt.emplace(builder.build());
  }

  std::vector<ObjectId> books;
  ObjectId lost, shelf, scan, room;
  std::optional<Prompt> prompt;
};

TEST_CASE_METHOD(Library, "dumpheap's flags select objects") {
  const auto lines = [&](std::initializer_list<ObjectId> objects) {
    std::string text;
    for (const ObjectId object : objects) text += prompt->address(object) + "\n";
    return text;
  };
  CHECK(prompt->run("dumpheap -short -type Lib.Book -dead -max 24 0 {}", shelf) == lines({lost}));
  CHECK(prompt->run("!DumpHeap -SHORT -live -type Book") == lines({books[0], books[1], books[2], shelf}));
  CHECK(prompt->run("sos dumpheap -short -live -min 3,224 -max 0xc98") == lines({shelf}));
  CHECK(prompt->run("dumpheap -short -live -gen loh\r") == lines({scan, room}));
  CHECK(prompt->run("dumpheap -short -type Lib.Boko").empty());
  CHECK_THAT(prompt->run("dumpheap -type Lib.Boko"),
             ContainsSubstring("Did you mean Lib.Book") && ContainsSubstring("Total 0 objects"));
  CHECK(prompt->run("dumpheap -short -type byte[]") == lines({scan}));
  CHECK(prompt->run("dumpheap -short -mt 00007f5a`00001230") == lines({room}));
  CHECK_THAT(prompt->run("dumpheap -stat -type Dictionary<System.Int32, Lib.Book>"),
             ContainsSubstring("Total 1 objects, 24 bytes"));
  CHECK_THAT(prompt->run("dumpheap -stat"),
             ContainsSubstring(" 4 96 Lib.Book\n") && ContainsSubstring("Evil\\x1b[2J"));
}

TEST_CASE("dumpheap counts the same from totals as from objects") {
  Prompt prompt(randomHeap(7, 2000, 1.2));
  const std::string flags = GENERATE("", "-live", "-dead", "-type T3 -bycount");
  CHECK(prompt.run("dumpheap -stat " + flags) == prompt.run("dumpheap -stat -min 1 " + flags));
}

TEST_CASE_METHOD(Library, "objects and arrays show their references without values") {
  CHECK_THAT(prompt->run("do {}", room),
             ContainsSubstring(prompt->address(shelf) + " Lib.Book[]") && ContainsSubstring("--values"));
  CHECK_THAT(prompt->run("dumpobj {}", lost), ContainsSubstring("garbage, gen2"));
  CHECK_THAT(prompt->run("dumpobj " + toHex(prompt->heap.snapshot().addressOf(scan) + 100)),
             ContainsSubstring("interior"));
  CHECK(prompt->run("da -length 3 {}", shelf)
            .ends_with("[0] null\n[1] " + prompt->address(books[0]) + " Lib.Book\n[2] null\n"));
  CHECK(prompt->run("da -start 398 -length 9 {}", shelf)
            .ends_with("400\n[398] null\n[399] " + prompt->address(books[1]) + " Lib.Book\n"));
}

TEST_CASE_METHOD(Library, "commands say who holds what") {
  CHECK_THAT(prompt->run("gcroot {}", books[1]),
             ContainsSubstring("static Lib.Room.Main") && ContainsSubstring("[399]"));
  CHECK_THAT(prompt->run("gcroot -all -nostacks {}", books[2]), ContainsSubstring("2 holders"));
  CHECK_THAT(prompt->run("referrers {}", books[0]),
             ContainsSubstring("garbage Lib.Book ._sequel") && ContainsSubstring("live Lib.Book[] [1]"));
  CHECK_THAT(prompt->run("referrers -limit 1 {}", books[2]),
             ContainsSubstring("root pinned handle") && ContainsSubstring("1 more"));
  CHECK_THAT(
      prompt->run("dominators {}", shelf),
      ContainsSubstring("93,320 24 Lib.Room") && ContainsSubstring(prompt->address(books[1]) + " 24 24"));
  CHECK_THAT(prompt->run("objsize {}", room),
             ContainsSubstring("Reachable: 93,344 bytes\nRetained: 93,320 bytes"));
  CHECK_THAT(prompt->run("pathto {} {}", books[0], room), ContainsSubstring("No path"));
}

TEST_CASE_METHOD(Library, "a limit of 0 lists everything") {
  const std::string command = GENERATE("gcroot", "referrers", "dominators");
  CHECK(prompt->run(command + " -limit 0 {}", books[2]) == prompt->run(command + " -limit 99 {}", books[2]));
}

TEST_CASE_METHOD(Library, "commands show the collector's state") {
  CHECK_THAT(prompt->run("gcwhere {}", scan), ContainsSubstring(" 0 large "));
  CHECK_THAT(prompt->run("gcwhere 10"), ContainsSubstring("not found"));
  CHECK(prompt->run("fq -allReady -short") == prompt->address(lost) + "\n");
  CHECK_THAT(prompt->run("finalizequeue -stat"), ContainsSubstring(" 2 48 Lib.Book\n"));
  CHECK_THAT(prompt->run("gchandles -type pinned"),
             ContainsSubstring("Pinned " + prompt->address(books[2])) && !ContainsSubstring("Weak"));
  CHECK_THAT(prompt->run("eeheap -gc"), ContainsSubstring("LOH " + prompt->address(scan)));
  CHECK(prompt->run("sql \"SELECT address FROM roots WHERE kind = 'static'\"") ==
        "address\n0x" + toHex(prompt->heap.snapshot().addressOf(room)) + "\n");
}

TEST_CASE("pathto and objsize agree with a plain search") {
  Prompt prompt(randomHeap(GENERATE(1U, 2U, 3U), 120, 1.5));
  const Snapshot& snapshot = prompt.heap.snapshot();
  const auto source = makeId<ObjectId>(GENERATE(0, 50));
  std::map<ObjectId, int> distances = {{source, 0}};
  for (std::deque queue = {source}; !queue.empty(); queue.pop_front()) {
    for (const ObjectId target : snapshot.objects.targetsOf(queue.front())) {
      if (distances.emplace(target, distances[queue.front()] + 1).second) queue.push_back(target);
    }
  }
  std::string reachable;
  for (const ObjectId target : snapshot.objects.ids()) {
    const auto distance = distances.find(target);
    const std::vector<ObjectId> chain = shortestChain(prompt.heap, source, target);
    REQUIRE(std::ssize(chain) == (distance == distances.end() ? 0 : distance->second + 1));
    for (std::size_t hop = 1; hop < chain.size(); ++hop) {
      REQUIRE(std::ranges::count(snapshot.objects.targetsOf(chain[hop - 1]), chain[hop]) > 0);
    }
    if (chain.empty()) continue;
    REQUIRE((chain.front() == source && chain.back() == target));
    reachable += prompt.address(target) + "\n";
  }
  CHECK(prompt.run("objsize -short {}", source) == reachable);
}

TEST_CASE_METHOD(Library, "mistakes are explained") {
  const auto [line, advice] = GENERATE(table<std::string, std::string>({
      {"dumphaep", "Did you mean dumpheap?"},
      {"dumpheap -stats", "Did you mean -stat"},
      {"dumpheap -type", "needs a value"},
      {"dumpheap -min big", "decimal"},
      {"dumpheap -gen 3", "gen0"},
      {"dumpheap -type 'Book", "closing"},
      {"dumpheap -strings", "collect --values"},
      {"do", "usage: dumpobj"},
      {"do 10", "outside the managed heap"},
      {"gchandles -type Sticky", "WeakShort"},
  }));
  CHECK_THROWS_WITH(prompt->run(line), ContainsSubstring(advice));
}

TEST_CASE("an interrupt ends a listing or a query, and the session goes on") {
  Prompt prompt(randomHeap(1, 5000, 1));
  prompt.interrupt = true;
  CHECK_THROWS_WITH(prompt.run("dumpheap"), ContainsSubstring("interrupted"));
  CHECK_THROWS_WITH(prompt.run("sql SELECT count(*) FROM objects x, objects y, objects z"),
                    ContainsSubstring("interrupted"));
  prompt.interrupt = false;
  prompt.run("# Whatever was printed before the interrupt.");
  CHECK(prompt.run("sql SELECT count(*) n FROM objects").ends_with("5000\n"));
}

TEST_CASE_METHOD(Library, "commands, flags and type names are completed") {
  using Names = std::vector<std::string>;
  const auto complete = [&](std::string_view line) { return completeShellLine(prompt->heap, line); };
  CHECK(complete("!gc").candidates == Names{"gchandles", "gcroot", "gcwhere"});
  CHECK(complete("!gc").start == 1);
  CHECK(complete("dumpheap -st").candidates == Names{"-stat", "-strings"});
  CHECK(complete("dumpheap -type Lib.B").candidates == Names{"Lib.Book", "Lib.Book[]"});
  CHECK(complete("gcroot -type roo").candidates == Names{"Lib.Room"});
  CHECK(complete("gcroot -type System.Collections.Generic.Dictionary<System.Int32, L").start == 13);
  CHECK(complete("nonsense -").candidates.empty());
}

}  // namespace
}  // namespace gcdump
