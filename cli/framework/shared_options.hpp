// The options that every command which reads a dump, or writes a report, has in common.
#pragma once

#include <string>
#include <vector>

#include "analyzer/check/policy.hpp"
#include "analyzer/graph/heap.hpp"
#include "analyzer/report/format.hpp"
#include "cli/framework/command.hpp"

namespace gcdump {

inline constexpr const char* kDumpHelp = "A .dump, core, minidump or .gcdump, packed or not; - for stdin";

/// --runtime and --no-cache.
class InputOptions {
 public:
  void declare(Usage& usage);
  OpenOptions openOptions(CodeSettings code = {}) const;
  Heap open(const std::string& path) const { return {path, openOptions()}; }

 private:
  std::vector<std::string> runtimeFolders_;
  bool skipsCache_ = false;
};

/// --policy and --no-policy.
class PolicyOptions {
 public:
  void declare(Usage& usage);
  Policy read() const;

 private:
  std::string path_;
  bool skipsPolicy_ = false;
};

/// Is given a function to which it passes a report piece by piece.
using ReportSource = std::function<void(const std::function<void(std::string_view)>& write)>;

/// Writes to stdout for "" and "-". A file appears whole or not at all, and never in place of a dump.
void writeReport(const std::string& path, const ReportSource& source);
void writeReport(const std::string& path, std::string_view report);

/// --format and -o.
class OutputOptions {
 public:
  /// `formats` names what the command can write. Without --format, the extension of -o picks among them, else
  /// the first one is taken.
  void declare(Usage& usage, std::vector<std::string> formats);
  std::string formatName() const;
  Format format() const { return formatNamed(formatName()); }
  Style style() const;
  bool writesToStdout() const;

  /// Writes the report to -o or stdout, and the warnings to stderr.
  void deliver(std::string_view report, const std::vector<std::string>& warnings = {}) const;
  void stream(const ReportSource& source) const { writeReport(path_, source); }

 private:
  std::vector<std::string> formats_;
  std::string format_;
  std::string path_;
};

}  // namespace gcdump
