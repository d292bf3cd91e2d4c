#include "analyzer/check/recording.hpp"

#include <algorithm>
#include <filesystem>
#include <sstream>

#include "dumpfmt/base/file.hpp"

namespace gcdump {
namespace {

namespace fs = std::filesystem;

Sample sampleIn(const fs::path& folder, const std::string& text) {
  Sample sample;
  std::string file;
  if (!(std::istringstream(text) >> sample.position >> file)) {
    throw Error((folder / "journal").string() + " names a snapshot as '" + text + "'");
  }
  sample.path = folder / fs::path(file).filename();
  return sample;
}

void addLine(Recording& recording, const fs::path& folder, const std::string& keyword, std::string text) {
  if (keyword == "tests" || keyword == "program" || keyword == "runner") {
    recording.kind = keyword == "tests"    ? HostKind::Tests
                     : keyword == "runner" ? HostKind::Runner
                                           : HostKind::Program;
    recording.name = std::move(text);
  } else if (keyword == "runtime") {
    recording.runtime = std::move(text);
  } else if (keyword == "test") {
    recording.tests.push_back(std::move(text));
  } else if (keyword == "mark") {
    Mark mark;
    const bool isWhole =
        static_cast<bool>(std::istringstream(text) >> mark.sequence >> mark.test >> mark.thread);
    if (isWhole && (recording.marks.empty() || recording.marks.back().sequence < mark.sequence))
      recording.marks.push_back(mark);
  } else if (keyword == "folder") {
    recording.folder = std::move(text);
  } else if (keyword == "package") {
    const std::size_t space = text.find(' ');
    recording.packages.emplace(text.substr(0, space), text.substr(space + 1));
  } else if (keyword == "class") {
    recording.testClasses.push_back(std::move(text));
  } else if (keyword == "problem") {
    recording.problems.push_back(std::move(text));
  } else if (keyword == "last") {
    recording.last = sampleIn(folder, text);
  } else if (keyword == "sample") {
    if (Sample sample = sampleIn(folder, text); fs::exists(sample.path)) {
      recording.samples.push_back(std::move(sample));
    }
  }
}

Recording readJournal(const fs::path& folder) {
  Recording recording;
  std::istringstream lines(std::string(asText(MappedFile::open(folder / "journal")->bytes())));
  // A process that was killed may have left half a line, which ends the stream.
  for (std::string line; std::getline(lines, line) && !lines.eof();) {
    const std::size_t space = std::min(line.find(' '), line.size());
    addLine(recording, folder, line.substr(0, space), line.substr(std::min(space + 1, line.size())));
  }
  // A runner and its framework can both report the first test.
  if (recording.kind == HostKind::Tests && recording.last &&
      recording.tests.size() > recording.last->position) {
    recording.tests.erase(recording.tests.begin(),
                          recording.tests.end() - std::int64_t(recording.last->position));
  }
  return recording;
}

}  // namespace

std::vector<std::string> pathsOf(const std::vector<Sample>& samples) {
  std::vector<std::string> paths(samples.size());
  std::ranges::transform(samples, paths.begin(), &Sample::path);
  return paths;
}

std::vector<Recording> readRecordings(const std::string& folder) {
  if (fs::exists(fs::path(folder) / "journal")) return {readJournal(folder)};
  std::vector<fs::path> subfolders;
  for (const auto& entry : fs::directory_iterator(folder)) {
    if (fs::exists(entry.path() / "journal")) subfolders.push_back(entry.path());
  }
  std::sort(subfolders.begin(), subfolders.end());
  std::vector<Recording> recordings;
  recordings.reserve(subfolders.size());
  for (const fs::path& subfolder : subfolders) recordings.push_back(readJournal(subfolder));
  return recordings;
}

}  // namespace gcdump
