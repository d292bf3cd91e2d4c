#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <map>
#include <thread>

#include "dumpfmt/protocol/quantities.hpp"
#include "dumpfmt/protocol/socket_folder.hpp"
#include "gc/recorder/service/automatic_dumps.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/scratch.hpp"

namespace gcdump {
namespace {

TEST_CASE("durations and sizes are read as people type them") {
  CHECK(parseDuration("30", "x").count() == 30'000);
  CHECK(parseDuration("1.5m", "x").count() == 90'000);
  CHECK(parseDuration(" 250 MS\r", "x").count() == 250);
  CHECK(parseSize("2GB", "x") == 2'000'000'000);
  CHECK(parseSize("512Mi", "x") == 512 << 20);
  CHECK(parseSize("1.5 kb", "x") == 1500);
  for (const char* text : {"", "s", "0", "-1s", "nan", "inf", "1e3", "3 weeks", "99999999999999999999h"}) {
    CHECK_THROWS_WITH(parseDuration(text, "--every"), ContainsSubstring("--every takes a time"));
  }
  CHECK_THROWS(parseCount("1.5", "x"));
}

TEST_CASE("settings come through the environment unchanged") {
  const RecorderSettings settings{.engine = "zero",
                                  .every = std::chrono::milliseconds(1500),
                                  .whenHeapBytes = 123,
                                  .atExit = true,
                                  .keep = 3,
                                  .outputFolder = "/a b",
                                  .socketFolder = "/s"};
  const Environment environment = settings.toEnvironment();
  std::map<std::string, std::string> variables(environment.begin(), environment.end());
  const auto lookUp = [&](const char* name) { return variables[name]; };
  CHECK(RecorderSettings::from(lookUp).toEnvironment() == environment);
  CHECK(variables["GCDUMP_EVERY"] == "1500ms");

  variables["GCDUMP_KEEP"] = "all";
  CHECK_THROWS_WITH(RecorderSettings::from(lookUp), ContainsSubstring("GCDUMP_KEEP"));
}

TEST_CASE("variables are read as people write them, and an unknown engine is refused") {
  const auto with = [](const std::string& variable, const char* value) {
    return RecorderSettings::from([&](const char* name) { return name == variable ? value : ""; });
  };
  for (const char* no : {"0", "0\r", "False", "no", "OFF"}) CHECK_FALSE(with("GCDUMP_AT_EXIT", no).atExit);
  for (const char* yes : {"1", "True\r", "yes", "on"}) CHECK(with("GCDUMP_AT_EXIT", yes).atExit);
  CHECK_THROWS_WITH(with("GCDUMP_AT_EXIT", "maybe"), ContainsSubstring("GCDUMP_AT_EXIT"));
  CHECK(with("GCDUMP_STRESS", "1MB").stressBytes == 1'000'000);
  CHECK(with("GCDUMP_ENGINE", "Stock\r").engine == "stock");
  CHECK_THROWS_WITH(with("GCDUMP_ENGINE", "stok"), ContainsSubstring("stock, generational or zero"));
}

TEST_CASE("a program is named by its entry assembly") {
  CHECK(programNamedBy({"/usr/bin/dotnet", "out/My.App.dll", "Other.dll"}) == "My.App");
  CHECK(programNamedBy({"dotnet", "exec", "--depsfile", "a.json", "/x/testhost.dll"}) == "testhost");
  CHECK(programNamedBy({"dotnet", "--roll-forward", "Major", "App.dll"}) == "App");
  CHECK(programNamedBy({"./Shop", "plugin.dll"}) == "Shop");
  CHECK(programNamedBy({"dotnet", "test", "Tests.dll"}) == "dotnet");
}

TEST_CASE("a program's name cannot steer where its dump goes") {
  const std::string name = newDumpName("../../etc/x y", 7);
  CHECK(name.starts_with("dotnet.._.._etc_x_y-"));
  CHECK(name.ends_with("-7.dump"));
}

TEST_CASE("a request carries any text and an open file, and a failure is thrown") {
  const auto [client, server] = Channel::pair();
  const Descriptor sent(open("/dev/null", O_WRONLY | O_CLOEXEC));
  REQUIRE(client.send(toMessage(SnapshotRequest{.label = "a=b\nvalues=1"}), sent.get()));
  Descriptor received;
  const auto request = fromMessage<SnapshotRequest>(server.receive(&received).value());
  CHECK(request.label == "a=b\nvalues=1");
  CHECK_FALSE(request.keepsValues);
  CHECK(fcntl(received.get(), F_GETFD) == FD_CLOEXEC);

  server.send(failureMessage("no room"));
  CHECK_THROWS_WITH(fromMessage<SnapshotResult>(client.receive().value()), "no room");
}

TEST_CASE("sockets are private, may lie deep, and are swept once nobody listens") {
  const ScratchFolder scratch;
  const std::string deep(200, 'd');
  std::filesystem::create_directory(scratch.path() + "/" + deep);
  scratch.write(deep + "/gcdump-9-1.sock", "not a socket");
  const SocketFolder folder(scratch.path() + "/" + deep);
  const SocketName alive = SocketFolder::newName(1, 0xa);
  const Descriptor listener = folder.listen(alive);
  folder.listen(SocketFolder::newName(2, 0xb));
  REQUIRE(folder.sockets().size() == 2);

  folder.sweep();
  REQUIRE(folder.sockets().size() == 1);
  CHECK(namesIn(folder.path()).size() == 2);
  CHECK(folder.connect(alive).value().peer().pid == getpid());
  using std::filesystem::perms;
  CHECK(std::filesystem::status(folder.path() + "/" + alive.file).permissions() ==
        (perms::owner_read | perms::owner_write | perms::sticky_bit));
}

TEST_CASE(
    "automatic dumps keep the newest and those about memory, and neither a failure nor a stranger's file "
    "counts") {
  const ScratchFolder folder;
  folder.write("App-earlier.dump", "kept");
  AutomaticDumps dumps(
      {.keep = 2, .outputFolder = folder.path()},
      {.program = "App", .takeSnapshot = [](const SnapshotRequest& request, int file, const MemoryOccasion&) {
         writeAll(file, asBytes(request.label));
         std::this_thread::sleep_for(std::chrono::milliseconds(2));
         if (request.label == "bad") throw Error("as the test intends");
       }});
  dumps.dump({.label = "full"}, {MemoryEnd::HeapLimit});
  for (const char* label : {"one", "two", "three", "bad"}) dumps.dump({.label = label});

  std::vector<std::string> contents;
  for (const std::string& name : namesIn(folder.path()))
    contents.push_back(readKernelFile(folder.path() + "/" + name));
  std::ranges::sort(contents);
  CHECK(contents == std::vector<std::string>{"full", "kept", "three", "two"});
  CHECK(dumps.lastFailure() == "as the test intends");
}

}  // namespace
}  // namespace gcdump
