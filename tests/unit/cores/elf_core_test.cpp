#include "dumpfmt/sources/image/elf_core.hpp"

#include <csignal>

#include "dumpfmt/sources/core/runtime_build.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/core_builder.hpp"

namespace gcdump {
namespace {

const std::string kShared = "/usr/share/dotnet/shared/Microsoft.NETCore.App/";

/// Empty if the core is accepted.
std::string refusalOf(const std::string& core) try {
  identifyRuntime(readElfCore(asBytes(core)));
  return {};
} catch (const Error& error) {
  return error.what();
}

void checkRefusal(const CoreBuilder& core, const std::string& cause) {
  const std::string refusal = refusalOf(core.build());
  INFO(refusal);
  CHECK(refusal.find(cause) != std::string::npos);
}

std::string versionOf(const CoreBuilder& builder) {
  const std::string core = builder.build();
  return identifyRuntime(readElfCore(asBytes(core))).build.version;
}

TEST_CASE("a core's memory, files and threads are read") {
  elf_prstatus thread{.pr_pid = 43};
  thread.pr_reg[offsetof(user_regs_struct, rip) / 8] = 0x1234;
  const std::string bytes = CoreBuilder()
                                .memory(0x1000, "hello")
                                .file(0x1000, "/app/Shop.dll (deleted)")
                                .note("CORE", NT_PRSTATUS, CoreBuilder::bytesOf(thread))
                                .build();
  const ProcessImage core = readElfCore(asBytes(bytes));
  CHECK(core.pid == 42);
  CHECK(core.threads.at(43).registers.back() == 0x1234);
  CHECK(asText(core.memory.from(Address{0x1001})) == "ello");
  REQUIRE(core.findMapping("Shop.dll") != nullptr);
  CHECK(core.contentsOf("/app/Shop.dll").size() == 1);
}

TEST_CASE("a core tells its processor, its C library and whether it crashed") {
  // The note for Arm64 has 34 words of registers where that for x64 has 27.
  std::string thread = CoreBuilder::bytesOf(elf_prstatus{.pr_cursig = SIGSEGV, .pr_pid = 43});
  thread.resize(offsetof(elf_prstatus, pr_reg));
  for (std::uint64_t number = 0; number < 35; ++number) thread += CoreBuilder::bytesOf(0x100 + number);
  CoreBuilder builder;
  builder.machine = EM_AARCH64;
  const std::string library = GENERATE("/lib/ld-musl-aarch64.so.1", "/usr/lib/aarch64-linux-musl/libc.so");
  const std::string bytes = builder.file(0x1000, library).note("CORE", NT_PRSTATUS, thread).build();
  const ProcessImage core = readProcessImage(asBytes(bytes));
  CHECK(core.target == Target{Cpu::Arm64, Os::Linux, Libc::Musl});
  CHECK(core.hasCrashed);
  CHECK(core.threads.at(43).stackPointer == Address{0x100 + 31});
  CHECK(core.threads.at(43).registers.size() == 33);
}

TEST_CASE("a core of a 32-bit process is refused by name") {
  CoreBuilder builder;
  builder.machine = EM_386;
  checkRefusal(builder, "32-bit x86");
  builder.machine = EM_ARM;
  checkRefusal(builder, "32-bit Arm");
}

TEST_CASE("a core may have more segments than the ELF header can count") {
  CoreBuilder builder;
  for (std::uint64_t page = 1; page <= 66'000; ++page) builder.memory(page * CoreBuilder::kPage, "x");
  const std::string bytes = builder.build();
  CHECK(readElfCore(asBytes(bytes)).segments.size() == 66'000);
}

TEST_CASE("the runtime is told by its build id and version") {
  const std::string bytes = CoreBuilder().runtime(kShared + "8.0.34").build();
  const LoadedRuntime runtime = identifyRuntime(readElfCore(asBytes(bytes)));
  CHECK(runtime.build.buildId == "abcd");
  CHECK(runtime.build.version == "8.0.34");
  CHECK(versionOf(CoreBuilder().runtime(kShared + "12.0.0-preview.1.2")) == "12.0.0-preview.1.2");
}

TEST_CASE("a self-contained application's version comes from CoreLib") {
  const std::string version = "9.0.4-servicing.25163.5+" + std::string(40, 'f');
  const std::string attribute = std::string{1, 0, static_cast<char>(version.size())} + version;
  CHECK(versionOf(CoreBuilder()
                      .runtime("/app")
                      .file(0x1000, "/app/System.Private.CoreLib.dll")
                      .memory(0x1000, attribute)) == "9.0.4");
}

TEST_CASE("a version that would mean something to a shell is dropped") {
  CHECK(versionOf(CoreBuilder().runtime(kShared + "8.0.1';reboot;'")).empty());
}

TEST_CASE("cores that cannot be read are refused by name") {
  checkRefusal(CoreBuilder().file(0x1000, "/bin/sleep"), "no .NET runtime in this core of `shop` (pid 42)");
  checkRefusal(CoreBuilder().runtime(kShared + "6.0.36"), "ran .NET 6.0.36");
  checkRefusal(CoreBuilder().runtime(kShared + "8.0.34").file(0x1000, "/lib/libc.so.6"), "mini or triage");
  checkRefusal(CoreBuilder().runtime(kShared + "8.0.34").file(0x1000, "/lib/ld-musl-x86_64.so.1"),
               "mini or triage");
  checkRefusal(CoreBuilder().runtime(kShared + "10.0.0").file(0x1000, "/x/libgcdump_engines.so"), "--engine");
}

TEST_CASE("a core that is cut anywhere says so") {
  const std::string whole = CoreBuilder().runtime(kShared + "8.0.34").build();
  for (std::size_t size = 0; size < whole.size(); ++size) {
    REQUIRE(refusalOf(whole.substr(0, size)).find("cut off") != std::string::npos);
  }
}

TEST_CASE("a damaged header or note gives an error and nothing worse") {
  std::string core = CoreBuilder().file(0x1000, "/bin/sleep").memory(0x1000, "text").build();
  for (char& byte : core) {
    for (const char flip : {'\x01', '\x80', '\xff'}) {
      byte = static_cast<char>(byte ^ flip);
      REQUIRE_FALSE(refusalOf(core).empty());
      byte = static_cast<char>(byte ^ flip);
    }
  }
}

}  // namespace
}  // namespace gcdump
