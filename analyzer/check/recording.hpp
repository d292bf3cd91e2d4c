// What the startup hook in gc/managed leaves behind: for each process, a folder of dumps with a file
// `journal`.
//
// A line of the journal is a keyword and its text:
//   tests NAME, program NAME, runner NAME   first line: what the process is
//   runtime MAJOR                           its version of .NET
//   folder PATH                             where its assemblies are
//   package NAME VERSION                    its test framework, or the Test SDK
//   mark SEQUENCE TEST THREAD               the recorder dated all objects as the test of that index started;
//                                           where tests are not heard of in time, TEST is past the last
//   test NAME                               a test starts
//   class NAME                              a class that holds tests
//   sample POSITION FILE                    a snapshot, whose file may have been deleted since
//   last POSITION FILE                      the snapshot before teardown; it replaces an earlier one
//   problem TEXT                            something in the hook failed
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace gcdump {

inline constexpr const char* kRecordingFolderVariable = "GCDUMP_CHECK_DIR";
/// The hook sets it for what a test run starts, so that no such program is recorded.
inline constexpr const char* kTestsOnlyVariable = "GCDUMP_CHECK_TESTS_ONLY";

enum class HostKind : std::uint8_t {
  Tests,
  Program,
  Runner,  ///< `dotnet test` itself, which is never dumped.
};

struct Sample {
  std::string path;
  std::uint64_t position = 0;  ///< Finished tests, or a program's age in milliseconds.
};

struct Mark {
  std::uint32_t sequence = 0;
  std::size_t test = 0;  ///< In Recording::tests.
  std::uint32_t thread = 0;
};

struct Recording {
  HostKind kind = HostKind::Program;
  std::string name;
  std::string runtime;
  std::vector<Sample> samples;
  std::optional<Sample> last;
  std::vector<std::string> tests;  ///< In the order in which they started.
  std::vector<std::string> testClasses;
  std::vector<std::string> problems;
  std::vector<Mark> marks;  ///< By sequence.
  std::map<std::string, std::string> packages;
  std::string folder;
};

std::vector<std::string> pathsOf(const std::vector<Sample>& samples);

/// The recordings in a folder: its own, or else those of its subfolders, by name.
std::vector<Recording> readRecordings(const std::string& folder);

}  // namespace gcdump
