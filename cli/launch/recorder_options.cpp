#include "cli/launch/recorder_options.hpp"

#include <filesystem>

#include "dumpfmt/base/error.hpp"
#include "dumpfmt/protocol/quantities.hpp"

namespace gcdump {

void RecorderOptions::declareTriggers(Usage& usage) {
  usage.add({"--every", &every_, "Take a dump at this interval, such as 30s or 5m", "TIME"});
  usage.add(
      {"--when-heap", &whenHeap_, "Take one dump when the heap reaches this size, such as 2GB", "SIZE"});
  usage.add({"--when-memory", &whenMemory_,
             "Take one dump when this share of the memory limit is in use, such as 80%", "SHARE"});
  usage.add({"--at-exit", &plain_.atExit, "Take a dump when the program exits"});
  usage.add({"--no-oom-dump", &skipsOutOfMemory_, "Take no dump when the heap runs out of memory"});
  usage.add({"--no-malloc-samples", &skipsMalloc_, "Do not note which code takes native memory"});
  usage.add({"--pause", &plain_.mayPause,
             "Where memory is short, let --every and --when-heap pause the program for seconds"});
  usage.add({"--keep", &plain_.keep,
             "Keep a process's newest N automatic dumps. Default: " + std::to_string(plain_.keep), "N"});
  usage.add(
      {"-o,--output", &plain_.outputFolder, "Where automatic dumps go. Default: the current folder", "DIR"});
}

void RecorderOptions::declare(Usage& usage) {
  declareTriggers(usage);
  usage.add(
      {"--socket-dir", &plain_.socketFolder, "Where the recorder listens. Default: $TMPDIR or /tmp", "DIR"});
  usage.add({"--engine",
             &plain_.engine,
             "The collector. Default: stock, the runtime's own",
             "",
             {kStockEngine, "generational", "zero"}});
  usage.add({"--stats", &plain_.printsStats, "Print the collector's figures at exit"});
  usage.add({"--verify-heap", &plain_.verifiesHeap, "generational: check the heap around each collection"});
  usage.add(
      {"--stress", &stress_, "generational: collect and move everything after this many bytes", "SIZE"});
}

RecorderSettings RecorderOptions::settings() const {
  RecorderSettings settings = plain_;
  if (!every_.empty()) settings.every = parseDuration(every_, "--every");
  if (!whenHeap_.empty()) settings.whenHeapBytes = parseSize(whenHeap_, "--when-heap");
  if (!whenMemory_.empty()) settings.whenMemoryPercent = parsePercent(whenMemory_, "--when-memory");
  settings.atOutOfMemory = !skipsOutOfMemory_;
  settings.samplesMalloc = !skipsMalloc_;
  if (!stress_.empty()) settings.stressBytes = parseSize(stress_, "--stress");
  if (settings.keep == 0) throw Error("--keep takes a whole number above 0");
  if ((settings.verifiesHeap || settings.stressBytes != 0) && settings.engine != "generational") {
    throw Error("--verify-heap and --stress need --engine generational");
  }
  for (std::string* folder : {&settings.outputFolder, &settings.socketFolder}) {
    if (!folder->empty()) *folder = std::filesystem::absolute(*folder);
  }
  return settings;
}

}  // namespace gcdump
