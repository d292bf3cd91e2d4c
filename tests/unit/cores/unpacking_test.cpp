#include "dumpfmt/sources/packed/unpacking.hpp"

#include "tests/support/archive_builder.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/scratch.hpp"

namespace gcdump {
namespace {

bool startsWithMark(Bytes start) {
  return asText(start).starts_with("DUMP");
}

/// Larger than any buffer on its way, with runs of zeros inside and at the end.
std::string markedContent() {
  const std::string zeros(300'000, '\0');
  return "DUMP" + zeros + std::string(100'000, 'x') + zeros;
}

std::shared_ptr<const MappedFile> unpackText(const std::string& file,
                                             std::uint64_t limit = kMostUnpackedBytes) {
  return unpackDump(*MappedFile::open(ScratchFolder().write("file", file)), startsWithMark, limit);
}

TEST_CASE("a packed dump comes out whole, in a private file without a name") {
  const std::string file = packed(GENERATE(from_range(kPackings)), {markedContent()});
  CHECK(holdsPackedDump(asBytes(file), startsWithMark));
  const auto dump = unpackText(file);
  REQUIRE(dump != nullptr);
  CHECK((asText(dump->bytes()) == markedContent()));
  CHECK(dump->status().st_nlink == 0);
  CHECK((dump->status().st_mode & 0777) == 0600);
}

TEST_CASE("an archive may hold other files, but only one dump") {
  const Packing packing = GENERATE(as<Packing>(), kZip, kTar, kTarGzip);
  const auto dump = unpackText(packed(packing, {"notes", "", "DUMP one", "log"}));
  CHECK(asText(dump->bytes()) == "DUMP one");
  CHECK(dump->status().st_mtime == kMemberTime);
  CHECK_THROWS_WITH(unpackText(packed(packing, {"DUMP one", "log", "DUMP two"})),
                    Catch::Contains("several dumps, such as 0 and 2"));
  CHECK_THROWS_WITH(unpackText(packed(packing, {"notes"})), Catch::Contains("unpacks, but to no"));
  CHECK_FALSE(holdsPackedDump(asBytes(packed(packing, {"notes"})), startsWithMark));
}

TEST_CASE("an encrypted zip is refused by name") {
  std::string file = packed(kZip, {"DUMP one"});
  // The first bit of a member's flags, in its own header and in the directory.
  file[6] |= 1;
  file[file.find("PK\1\2") + 8] |= 1;
  CHECK_THROWS_WITH(unpackText(file), Catch::Contains("it is encrypted"));
}

TEST_CASE("a file that is not packed is left alone") {
  for (const std::string& content : {std::string(), std::string("notes"), std::string("DUMP")}) {
    CHECK(unpackText(content) == nullptr);
    CHECK_FALSE(holdsPackedDump(asBytes(content), startsWithMark));
  }
}

TEST_CASE("a packed file that is cut is not passed off as whole") {
  const std::string file = packed(GENERATE(from_range(kPackings)), {markedContent()});
  CHECK_THROWS_WITH(unpackText(file.substr(0, file.size() * 2 / 3)), Catch::Contains("does not unpack"));
}

TEST_CASE("all that is unpacked counts against the limit") {
  constexpr std::uint64_t kLimit = 1 << 20;
  const std::string large(2 * kLimit, '\0');
  const auto isOverLimit = Catch::Contains("more than 1 MB");
  CHECK_THROWS_WITH(unpackText(packed(kZstd, {"DUMP" + large}), kLimit), isOverLimit);
  CHECK_THROWS_WITH(unpackText(packed(kTarGzip, {large, "DUMP"}), kLimit), isOverLimit);
  CHECK_THROWS_WITH(unpackText(packed(kZip, std::vector<std::string>(100)), kLimit), isOverLimit);
  // What is no dump from its first bytes is not unpacked any further.
  CHECK_THROWS_WITH(unpackText(packed(kGzip, {"text" + large}), kLimit),
                    Catch::Contains("unpacks, but to no"));
}

}  // namespace
}  // namespace gcdump
