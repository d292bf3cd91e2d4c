#include "dumpfmt/sources/core/core_mappings.hpp"
#include "dumpfmt/sources/core/windows_modules.hpp"
#include "dumpfmt/sources/image/process_image.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/minidump_builder.hpp"
#include "tests/support/scratch.hpp"

namespace gcdump {
namespace {

MinidumpBuilder shopMinidump() {
  MinidumpBuilder builder;
  builder.module(0x140000000, u"C:\\Läden\\Shop.exe").module(0x10000, u"C:\\dotnet\\CoreCLR.dll");
  return builder.thread(7, 0x20000).memory(0x10000, "MZ header").memory(0x20000, "a stack");
}

/// Empty if the minidump is accepted.
std::string minidumpRefusal(const std::string& file) try {
  readProcessImage(asBytes(file));
  return {};
} catch (const Error& error) {
  return error.what();
}

TEST_CASE("a minidump's memory, modules and threads are read") {
  MinidumpBuilder builder = shopMinidump();
  builder.flags = GENERATE(MinidumpBuilder::kFullMemory, MinidumpBuilder::kPrivateMemory);
  const std::string bytes = builder.build();
  const ProcessImage image = readProcessImage(asBytes(bytes));
  CHECK(image.target == Target{Cpu::X64, Os::Windows, Libc::Ucrt});
  CHECK(image.pid == 42);
  CHECK(image.command == "Shop.exe");
  CHECK(image.dumpTimeMs == MinidumpBuilder::kTime * std::int64_t{1000});
  CHECK(image.dumpTimeMs - image.startTimeMs == 60'000);
  CHECK(image.mappings.back().path == "C:/Läden/Shop.exe");
  const FileMapping* runtime = image.findMapping("coreclr.dll");
  REQUIRE(runtime != nullptr);
  CHECK(runtime->fileVersion == std::array<std::uint16_t, 4>{10, 0, 1226, 42308});
  CHECK(asText(image.memory.from(runtime->start)) == "MZ header");
  CHECK(asText(image.memory.from(image.threads.at(7).stackPointer)) == "ack");
  CHECK(image.threads.at(7).registers.back() == 0x20000 + 16);
}

TEST_CASE("a minidump's memory is told apart by protection, module and stack") {
  const std::string bytes = shopMinidump()
                                .memory(0x30000, std::string(0x3000, 'x'))
                                .protection(0x31000, 0x1000, 0x20)
                                .protection(0x30000, 0x1000, 0x02)
                                .protection(0x32000, 0x8000, 0x04)
                                .build();
  std::vector<std::string> found;
  for (const Mapping& mapping : mappingsOf(readProcessImage(asBytes(bytes))))
    found.push_back(toHex(mapping.start) + " " + mapping.permissions + " " + mapping.name);
  const auto line = [](std::uint64_t start, const char* rest) { return toHex(start) + " " + rest; };
  CHECK(found == std::vector{line(0x10000, "rw-p /C:/dotnet/CoreCLR.dll"),
                             line(0x10009, "r--p /C:/dotnet/CoreCLR.dll"), line(0x20000, "rw-p [stack]"),
                             line(0x30000, "r--p "), line(0x31000, "r-xp "), line(0x32000, "rw-p "),
                             line(0x140000000, "r--p /C:/Läden/Shop.exe")});
}

TEST_CASE("a module that a minidump leaves out is laid out from the same build's file") {
  MinidumpBuilder builder = shopMinidump();
  builder.flags = MinidumpBuilder::kPrivateMemory;
  const std::string bytes = builder.build();
  const ProcessImage image = readProcessImage(asBytes(bytes));
  const LoadedRuntime runtime{.image = *image.findMapping("coreclr.dll")};
  const ScratchFolder folder;
  std::string file = MinidumpBuilder::moduleFile();
  folder.write("CoreCLR.dll", file);
  const AssemblyFiles found = findWindowsModules(image, runtime, {folder.path()});
  CHECK(Memory(found.ranges).pointer(Address{0x11000}) == Address{0x11200});
  CHECK(found.missing.empty());

  constexpr std::size_t kTimeStamp = 0x48;
  ++file[kTimeStamp];
  folder.write("CoreCLR.dll", file);
  CHECK(findWindowsModules(image, runtime, {folder.path()}).missing ==
        std::vector<std::string>{"CoreCLR.dll"});
}

TEST_CASE("only a minidump with a fatal exception counts as a crash") {
  const auto [code, isCrash] = GENERATE(
      table<std::uint32_t, bool>({{0xc0000005, true}, {0xe0434352, true}, {0x80000003, false}, {0, false}}));
  const std::string bytes = shopMinidump().exception(code).build();
  CHECK(readProcessImage(asBytes(bytes)).hasCrashed == isCrash);
}

TEST_CASE("minidumps that cannot be read are refused by name") {
  const auto with = [](auto member, auto value) {
    MinidumpBuilder builder = shopMinidump();
    builder.*member = value;
    return minidumpRefusal(builder.build());
  };
  using Catch::Contains;
  CHECK_THAT(with(&MinidumpBuilder::flags, 0x1105), Contains("holds no heap"));
  CHECK_THAT(with(&MinidumpBuilder::architecture, 0), Contains("32-bit"));
  CHECK_THAT(with(&MinidumpBuilder::architecture, 12), Contains("Arm64"));
  CHECK_THAT(with(&MinidumpBuilder::platform, 0x8201), Contains("another system than Windows"));
  CHECK_THAT(minidumpRefusal(shopMinidump().module(0x50000, u"C:\\Windows\\System32\\wow64.dll").build()),
             Contains("32-bit"));
  for (const char16_t* runtime : {u"C:\\v4.0.30319\\clr.dll", u"C:\\v2.0.50727\\mscorwks.dll"})
    CHECK_THAT(minidumpRefusal(MinidumpBuilder().module(0x10000, runtime).build()),
               Contains(".NET Framework"));
  CHECK(minidumpRefusal(shopMinidump().module(0x50000, u"C:\\v4.0.30319\\clr.dll").build()).empty());
}

TEST_CASE("a minidump that is cut anywhere says so") {
  const std::string whole = shopMinidump().build();
  for (std::size_t size = 4; size < whole.size(); ++size)
    REQUIRE_THAT(minidumpRefusal(whole.substr(0, size)), Catch::Contains("cut off"));
}

TEST_CASE("a dump cannot stand for more memory than it holds") {
  MinidumpBuilder builder = shopMinidump().memory(0x30000, "x").memory(0x40000, "y");
  builder.flags = MinidumpBuilder::kPrivateMemory;
  std::string file = builder.build();
  // The last two ranges become the whole file.
  const std::array<std::uint32_t, 2> whole = {static_cast<std::uint32_t>(file.size()), 0};
  for (const std::size_t back : {8, 24})
    std::memcpy(&file[file.find("MZ header") - back], &whole, sizeof whole);
  CHECK(minidumpRefusal(file) == "its list of memory is damaged");
}

}  // namespace
}  // namespace gcdump
