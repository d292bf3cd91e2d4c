// Which holder gets the blame, and what it is called.
#include <cmath>

#include "analyzer/report/findings_report.hpp"
#include "tests/support/catch.hpp"
#include "tests/unit/verdict/orders.hpp"

namespace gcdump {
namespace {

std::vector<Finding> findingsOver(std::initializer_list<std::size_t> sizes, const Scenario& scenario) {
  return diagnoseSizes(sizes, scenario).findings;
}

TEST_CASE("one bug is one finding, however many types it drags along") {
  CHECK(findingsText(findingsOver({10, 60, 110}, listOfOrders)) ==
        R"(1. leak  unbounded-collection  Shop.Store.Orders   +20.8 kB, retains 22.9 kB
   110 Shop.Order (+100) pile up in this collection.
   It grew by more than a healthy holder swings.
   From dump to dump: 10 -> 60 -> 110.
     static Shop.Store.Orders   List<Order>
       ._items[*]               Shop.Order x110, e.g. 7f00000000b0
   Remove items when their work is done, or limit the collection's size.
)");
}

TEST_CASE("one dump without ages has observed no time") {
  const HolderHistory history{.readings = {{100, 10'000, {1'800'000'000'000, 0}}}};
  CHECK(Grounds::of(judge(history), history).spanMs == 0);
}

TEST_CASE("a list that is entered from both ends is one finding") {
  const auto findings = findingsOver({20, 200}, [](HeapBuilder& heap, std::size_t size) {
    const std::vector<ObjectId> nodes = heap.objects("App.Node", size);
    for (std::size_t index = 1; index < size; ++index) {
      heap.set(nodes[index - 1], "_next", nodes[index]);
      heap.set(nodes[index], "_previous", nodes[index - 1]);
    }
    heap.addStatic("App.Main", "Log",
                   heap.object("App.Log", {{"_tail", nodes.back()}, {"_head", nodes.front()}}));
  });
  REQUIRE(findings.size() == 1);
  CHECK(findings[0].holder == "App.Log._head");
  CHECK(findings[0].count == 200);
  CHECK(findings[0].bytes == 200 * 24);
  CHECK(findings[0].path.back().edge == "._tail._previous*");
}

TEST_CASE("a part that the same objects gain one after another is no leak") {
  CHECK(findingsOver({0, 24, 25}, [](HeapBuilder& heap, std::size_t ready) {
          const std::vector<ObjectId> watchers = heap.objects("App.Watcher", 25);
          for (std::size_t index = 0; index < ready; ++index)
            heap.set(watchers[index], "_paths", heap.list("App.Path", heap.objects("App.Path", 1)));
          heap.addStatic("App.Main", "Watchers", heap.list("App.Watcher", watchers));
        }).empty());
}

TEST_CASE("an event that had no subscriber in the first dump is found") {
  const auto findings = findingsOver({0, 40}, [](HeapBuilder& heap, std::size_t size) {
    const ObjectId room = heap.object("Chat.Room");
    if (size != 0) heap.set(room, "Posted", eventOf(heap, heap.objects("Chat.Connection", size)));
    heap.addStatic("Chat.Server", "Lobby", room);
  });
  REQUIRE(findings.size() == 1);
  CHECK((findings[0].holder == "Chat.Room.Posted" && findings[0].severity == Severity::Leak));
}

TEST_CASE("a collection that an old owner makes between the dumps is found") {
  CHECK(headlines({0, 300}, [](HeapBuilder& heap, std::size_t size) {
          const ObjectId room = heap.object("Chat.Room");
          if (size != 0) heap.set(room, "_posts", heap.list("Chat.Post", heap.objects("Chat.Post", size)));
          heap.addStatic("Chat.Server", "Lobby", room);
        }) == Lines{"leak unbounded-collection Chat.Room._posts: 300 Chat.Post"});
}

TEST_CASE("a buffer that only gets longer is found") {
  const auto findings = findingsOver({100'000, 200'000, 400'000}, [](HeapBuilder& heap, std::size_t size) {
    heap.addStatic("App.Main", "Log",
                   heap.object("App.Log", {{"_bytes", heap.object("System.Byte[]", size)}}));
  });
  REQUIRE(findings.size() == 1);
  CHECK(findings[0].holder == "App.Log._bytes");
  CHECK(findings[0].bytesGrowth == 300'000);
}

TEST_CASE("a leak inside each of a few more owners is blamed on the owners' field") {
  const auto findings = findingsOver({1, 2}, [](HeapBuilder& heap, std::size_t step) {
    std::vector<ObjectId> rooms(20 + step);
    for (ObjectId& room : rooms)
      room = heap.object("Chat.Room",
                         {{"_history", heap.list("Chat.Post", heap.objects("Chat.Post", step * step * 10))}});
    heap.addStatic("Chat.Server", "Rooms", heap.list("Chat.Room", rooms));
  });
  REQUIRE(findings.size() == 1);
  CHECK(findings[0].holder == "Chat.Room._history");
}

TEST_CASE("two holders of the same objects are one finding that says what each fix frees") {
  const auto findings = findingsOver({10, 110}, [](HeapBuilder& heap, std::size_t size) {
    const std::vector<ObjectId> shared = orders(heap, size);
    heap.addStatic("Shop.Store", "Orders", heap.list("Shop.Order", shared));
    heap.addStatic("Shop.Audit", "Seen", heap.list("Shop.Order", shared));
  });
  REQUIRE(findings.size() == 1);
  CHECK(findings[0].sharedWith == std::vector<std::string>{"Shop.Store.Orders"});
  CHECK(findings[0].bytesFreedAlone == 24 + 24 + 110 * 8);
  CHECK(findings[0].bytesFreedTogether == findings[0].bytesFreedAlone + 110 * 200);
}

TEST_CASE("the framework's caches may warm up") {
  CHECK(findingsOver({0, 500}, [](HeapBuilder& heap, std::size_t size) {
          heap.addStatic("System.Text.RegularExpressions.RegexCache", "s_cache",
                         heap.list("System.Regex", heap.objects("System.Regex", size)));
        }).empty());
}

TEST_CASE("one field of a library's generic class is one finding, whatever its type arguments") {
  const Lines found = headlines({100, 600}, [](HeapBuilder& heap, std::size_t size) {
    for (const char* owner : {"System.Observers<System.Int32>", "System.Observers<System.String>"})
      heap.addStatic(owner, "s_all", heap.list("System.Observer", heap.objects("System.Observer", size)));
  });
  CHECK(found.size() == 1);
}

TEST_CASE("a pool may fill, but a registry that is called a pool may not") {
  const auto inPool = [](const char* collection) {
    return headlines({100, 1100}, [&](HeapBuilder& heap, std::size_t size) {
      const ObjectId items = heap.array("System.Session", heap.objects("System.Session", size));
      heap.addStatic("System.SessionPool", "s_all", heap.object(collection, {{"_items", items}}));
    });
  };
  CHECK(inPool("System.Collections.Generic.Stack<System.Session>").empty());
  CHECK(inPool("System.Collections.Generic.Dictionary<System.Int32, System.Session>").size() == 1);
}

TEST_CASE("numbered statics that are filled one after another are one holder") {
  CHECK(headlines({20, 220}, [](HeapBuilder& heap, std::size_t size) {
          for (std::size_t index = 0; index < size; ++index)
            heap.addStatic("App.Storage", "Slot" + std::to_string(1000 + index), heap.object("App.Context"));
        }) == Lines{"leak growth App.Storage.Slot1000: 220 App.Context"});
}

TEST_CASE("a few fields that end in numbers are holders of their own") {
  CHECK(headlines({20, 220}, [](HeapBuilder& heap, std::size_t size) {
          heap.addStatic("App.Index", "ByHash256",
                         heap.array("App.Blob", heap.objects("App.Blob", 500 - size)));
          heap.addStatic("App.Index", "ByHash512", heap.array("App.Blob", heap.objects("App.Blob", size)));
        }) == Lines{"leak growth App.Index.ByHash512: 220 App.Blob"});
}

TEST_CASE("a table by type is bounded by the code only while it gains types") {
  const auto table = [](bool gainsKeys) {
    return headlines({100, 1300}, [&](HeapBuilder& heap, std::size_t size) {
      const ObjectId dictionary =
          heap.object("System.Collections.Generic.Dictionary<System.Type, App.Job>",
                      {{"_entries", heap.array("App.Job", heap.objects("App.Job", size))}});
      heap.setFact(dictionary, FieldFact::Count, gainsKeys ? size : 100);
      heap.addStatic("App.Storage", "ByType", dictionary);
    });
  };
  CHECK(table(true).empty());
  CHECK(table(false).size() == 1);
}

TEST_CASE("weak references are a leak once a collection has cleared them") {
  const bool areCleared = GENERATE(true, false);
  const auto findings = findingsOver({100, 1100}, [&](HeapBuilder& heap, std::size_t size) {
    for (const ObjectId target : heap.objects("App.Listener", size))
      heap.addRoot(RootKind::WeakShortHandle, areCleared ? kNone<ObjectId> : target);
    heap.addStatic("App.Bus", "Listeners",
                   heap.list("System.WeakReference", heap.objects("System.WeakReference", size)));
  });
  REQUIRE(findings.size() == 1);
  CHECK(findings[0].severity == (areCleared ? Severity::Leak : Severity::Warning));
}

TEST_CASE("in one dump, the buffers and tables of many owners are booked to whoever holds those") {
  const Diagnosis diagnosis = diagnoseSizes({40}, [](HeapBuilder& heap, std::size_t size) {
    const std::vector<ObjectId> engines = heap.objects("System.Engine", size);
    for (const ObjectId engine : engines) {
      heap.set(engine, "_buffer", heap.object("System.Byte[]", 20'000));
      heap.set(engine, "_table", heap.list("System.Rule", heap.objects("System.Rule", 50)));
    }
    heap.addStatic("App.Main", "Engines", heap.list("System.Engine", engines));
  });
  CHECK(diagnosis.ledger.size() == 1);
  CHECK(diagnosis.ledger.at(0).holder == "App.Main.Engines");
}

TEST_CASE("a library's list is named after the program's field and type") {
  CHECK(headlines({5, 105}, [](HeapBuilder& heap, std::size_t size) {
          ObjectId next = kNone<ObjectId>;
          for (const ObjectId state : heap.objects("App.Job", size))
            next = heap.object("System.Waiter", {{"Next", next}, {"State", state}});
          heap.addStatic("App.Main", "Gate", heap.object("System.Gate", {{"m_head", next}}));
        }) == Lines{"leak growth App.Main.Gate: 105 App.Job"});
}

TEST_CASE("a leak is found while another holder drops as many of the same type") {
  CHECK(headlines({10, 190}, [](HeapBuilder& heap, std::size_t size) {
          heap.addStatic("Shop.Store", "Paid", heap.list("Shop.Order", orders(heap, size)));
          heap.addStatic("Shop.Store", "Open", heap.list("Shop.Order", orders(heap, 200 - size)));
        }) == Lines{"leak unbounded-collection Shop.Store.Paid: 190 Shop.Order"});
}

TEST_CASE("a further reference to an owner or its collection changes no fingerprint") {
  const std::string other = GENERATE("none", "local", "handle", "library", "closure");
  const bool isToOwner = GENERATE(true, false);
  const auto findings = findingsOver({10, 110}, [&](HeapBuilder& heap, std::size_t size) {
    const ObjectId list = heap.list("Shop.Order", orders(heap, size));
    const ObjectId cache = heap.object("System.Store", {{"_items", list}});
    heap.addStatic("App.Main", "Root",
                   heap.object("App.Host", {{"Shop", heap.object("App.Shop", {{"_store", cache}})}}));
    // It is there in the last dump only, and gives a shorter path.
    const ObjectId target = isToOwner ? cache : list;
    if (size == 10) return;
    if (other == "local") heap.addRoot(RootKind::Stack, target);
    if (other == "handle") heap.addRoot(RootKind::StrongHandle, target);
    if (other == "library" && isToOwner) heap.addStatic("System.Registry", "s_current", target);
    if (other == "closure")
      heap.addStatic("System.Timer", "s_state",
                     heap.object("App.Main.<>c__DisplayClass1_0", {{"captured", target}}));
  });
  REQUIRE(findings.size() == 1);
  CHECK(findings[0].fingerprint() ==
        Finding{.rule = "unbounded-collection", .holder = "App.Shop._store", .type = "Shop.Order"}
            .fingerprint());
  CHECK(findings[0].countGrowth == 100);
}

TEST_CASE("a service of a container is a singleton, however the container is reached") {
  const bool isAutofac = GENERATE(false, true);
  const auto findings = findingsOver({10, 110}, [&](HeapBuilder& heap, std::size_t size) {
    const ObjectId audit =
        heap.object("Shop.Audit", {{"_rows", heap.list("Shop.Order", orders(heap, size))}});
    const ObjectId registry =
        isAutofac ? heap.object("Autofac.Core.Lifetime.LifetimeScope",
                                {{"_sharedInstances", heap.list("System.Object", {audit})}})
                  : heap.object("Microsoft.Extensions.DependencyInjection.ServiceLookup.ConstructorCallSite",
                                {{"<Value>k__BackingField", audit}});
    heap.addStatic("System.Net.Engine", "s_sockets",
                   heap.object("System.Net.Socket", {{"_state", registry}}));
  });
  REQUIRE(findings.size() == 1);
  CHECK(findings[0].holder == "Shop.Audit._rows");
  CHECK(findings[0].path.at(0).edge == "singleton Shop.Audit");
}

TEST_CASE("a bounded thing is a leak once it is past its bound") {
  const Scenario scenario = [](HeapBuilder& heap, std::size_t size) {
    heap.addStatic("System.Buffers.SharedArrayPool", "s_arrays",
                   heap.list("System.Rented", heap.objects("System.Rented", size)));
  };
  CHECK(diagnoseSizes({100, 5000}, scenario).ledger.at(0).grounds.verdict.state() == State::Bounded);
  CHECK(headlines({100, 30'000}, scenario).size() == 1);
}

TEST_CASE("a cache of the runtime's is excused only while it is a small part of the growth") {
  const Scenario scenario = [](HeapBuilder& heap, std::size_t size) {
    heap.addStatic("System.Text.RegularExpressions.RegexCache", "s_cache",
                   heap.list("System.Regex", heap.objects("System.Regex", size)));
  };
  CHECK(diagnoseSizes({100, 2000}, scenario).ledger.at(0).grounds.verdict.state() == State::Bounded);
  CHECK(diagnoseSizes({100, 5000}, scenario).ledger.at(0).grounds.verdict.state() == State::Unclear);
  CHECK(headlines({100, 30'000}, scenario).size() == 1);
}

TEST_CASE("a user's pattern comes before the built-in ones") {
  const Series series = seriesOf({10, 300}, listOfOrders);
  Pattern row{.conditions = {{Aspect::Member, {"Shop.Order"}}}, .advice = "Call Archive."};
  const Finding named = diagnose(series, {std::span(&row, 1)}).findings.at(0);
  CHECK((named.rule == "unbounded-collection" && named.advice == "Call Archive."));
  row.limit = 1000;
  CHECK(diagnose(series, {std::span(&row, 1)}).findings.empty());
}

/// `born(n)` says how many of the members of dump `sequence` came before snapshot `n`.
Lines recorded(std::initializer_list<std::size_t> sequences,
               const std::function<std::size_t(std::size_t sequence, std::size_t n)>& born) {
  return headlines(diagnose(seriesOf(sequences, [&](HeapBuilder& heap, std::size_t sequence) {
    heap.recordAs(sequence);
    std::vector<ObjectId> members;
    for (std::uint32_t snapshot = 1; snapshot <= sequence; ++snapshot) {
      heap.bornBefore(snapshot);
      std::ranges::copy(orders(heap, born(sequence, snapshot)), std::back_inserter(members));
    }
    heap.addStatic("Shop.Store", "Orders", heap.list("Shop.Order", members));
  })));
}

TEST_CASE("survival tells a leak from traffic that grows as fast") {
  const auto kept = [](std::size_t, std::size_t) { return 200; };
  const auto few = [](std::size_t, std::size_t) { return 20; };
  const auto replaced = [](std::size_t sequence, std::size_t snapshot) {
    return snapshot == sequence ? 200 * sequence : 0;
  };
  CHECK(recorded({1, 2}, kept) == Lines{"leak unbounded-collection Shop.Store.Orders: 400 Shop.Order"});
  CHECK(recorded({1, 2}, few) == Lines{"warning unbounded-collection Shop.Store.Orders: 40 Shop.Order"});
  CHECK(recorded({1, 2}, replaced).empty());
  CHECK(recorded({1, 2, 3, 4, 5, 6}, replaced).empty());
}

TEST_CASE("one recorded dump tells accumulating from loaded at the start and from in flight") {
  CHECK(recorded({6}, [](std::size_t, std::size_t) { return 20; }) ==
        Lines{"leak unbounded-collection Shop.Store.Orders: 120 Shop.Order"});
  CHECK(recorded({6}, [](std::size_t, std::size_t snapshot) { return snapshot == 1 ? 500 : 0; }).empty());
  CHECK(recorded({6}, [](std::size_t, std::size_t snapshot) { return snapshot == 6 ? 500 : 0; }).empty());
}

TEST_CASE("traffic on top of what was loaded at the start is no leak") {
  const auto born = [](std::size_t sequence, std::size_t snapshot) {
    return snapshot == 1 ? 300 : snapshot == sequence ? 40 * (sequence - 4) : 0;
  };
  for (const std::string& finding : recorded({5, 6}, born)) CHECK(finding.starts_with("warning"));
}

TEST_CASE("a table whose old members leave as fast as new ones stay is no leak") {
  // Each interval replaces a twentieth of 400 members, at random.
  const auto replaced = [](std::size_t sequence, std::size_t snapshot) {
    return static_cast<std::size_t>((snapshot == 1 ? 400 : 20) * std::pow(0.95, sequence - snapshot));
  };
  for (const std::string& line : recorded({18, 19}, replaced)) CHECK_FALSE(line.starts_with("leak"));
}

TEST_CASE("a queue of envelopes that are replaced is judged by what they carry") {
  const bool areLettersKept = GENERATE(true, false);
  const Series series = seriesOf({1, 2}, [&](HeapBuilder& heap, std::size_t sequence) {
    heap.recordAs(sequence);
    std::vector<ObjectId> letters;
    for (std::uint32_t snapshot = 1; snapshot <= sequence; ++snapshot) {
      heap.bornBefore(areLettersKept ? snapshot : sequence);
      std::ranges::copy(heap.objects("Mail.Letter", 800), std::back_inserter(letters));
    }
    for (ObjectId& letter : letters) letter = heap.object("Mail.Attempt", {{"Letter", letter}});
    heap.addStatic("Mail.Post", "Deferred", heap.list("Mail.Attempt", letters));
  });
  CHECK(
      headlines(diagnose(series)) ==
      (areLettersKept ? Lines{"leak unbounded-collection Mail.Post.Deferred: 1600 Mail.Attempt"} : Lines{}));
}

TEST_CASE("a read-only array is no limit if it is made anew for each change") {
  const Scenario history = [](HeapBuilder& heap, std::size_t size) {
    heap.recordAs(size);
    std::vector<ObjectId> edits;
    for (std::uint32_t snapshot = 1; snapshot <= size; ++snapshot) {
      heap.bornBefore(snapshot);
      std::ranges::copy(heap.objects("App.Edit", 200), std::back_inserter(edits));
    }
    heap.addStatic("App.Main", "State",
                   heap.object("App.State", {{"_edits", heap.array("App.Edit", edits)}}));
    heap.snapshot().fields[heap.field("App.State", "_edits")].isReadOnly = true;
  };
  CHECK(headlines({1, 2}, history) == Lines{"leak growth App.State._edits: 400 App.Edit"});
  CHECK(headlines({6}, history) == Lines{"leak growth App.State._edits: 1200 App.Edit"});
}

TEST_CASE("a key that has a type as only one of its parts is not bounded by the code") {
  const auto table = [](const std::string& otherPart) {
    return headlines({100, 1300}, [&](HeapBuilder& heap, std::size_t size) {
      const ObjectId dictionary = heap.object(
          "System.Collections.Generic.Dictionary<System.ValueTuple<System.Type, " + otherPart + ">, App.Job>",
          {{"_entries", heap.array("App.Job", heap.objects("App.Job", size))}});
      heap.setFact(dictionary, FieldFact::Count, size);
      heap.addStatic("App.Storage", "ByType", dictionary);
    });
  };
  CHECK(table("System.Type").empty());
  CHECK(table("System.String").empty());
  CHECK(table("App.Options").size() == 1);
}

TEST_CASE("tables of a library that one line fills are one finding") {
  const bool isOneLine = GENERATE(true, false);
  const auto findings = findingsOver({100, 3000}, [&](HeapBuilder& heap, std::size_t size) {
    History& history = heap.snapshot().history;
    std::uint32_t line = 10;
    for (const std::string table : {"Names", "Meters"}) {
      const std::vector<ObjectId> entries = heap.objects("System.Metrics.Entry", size);
      heap.addStatic("System.Metrics.Registry", table, heap.list("System.Metrics.Entry", entries));
      const FrameId frame =
          history.frames.add({heap.method("Shop.Api", "Get"), "Api.cs", isOneLine ? line : line++});
      history.objectSites.add(entries.back(),
                              history.sites.add({heap.type("System.Metrics.Entry"), {frame}}));
    }
  });
  REQUIRE(findings.size() == (isOneLine ? 1 : 2));
  CHECK(findings[0].accounts.size() == (isOneLine ? 2 : 1));
}

}  // namespace
}  // namespace gcdump
