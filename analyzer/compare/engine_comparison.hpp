// One program's figures under several collectors, side by side.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "analyzer/report/format.hpp"
#include "dumpfmt/protocol/run_figures.hpp"

namespace gcdump {

struct MeasuredRun {
  int exitCode = 0;
  double wallSeconds = 0;
  double cpuSeconds = 0;
  /// One for each .NET process that exited normally.
  std::vector<RunFigures> processes;
};

/// The runs under one engine in one flavour. There is at least one.
struct Contestant {
  std::string engine;
  std::string flavour;
  std::vector<MeasuredRun> runs;
};

/// Each row is a contestant's run of median wall time, or one that failed, and of that run's processes the
/// one that allocated the most.
struct EngineComparison {
  std::string command;
  std::vector<Contestant> contestants;

  bool hasFigures() const;
  std::vector<std::string> warnings() const;
  std::string render(Format format, const Style& style) const;
};

}  // namespace gcdump
