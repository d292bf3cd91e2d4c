#include "cli/framework/shared_options.hpp"

#include <fcntl.h>

#include <algorithm>

#include "cli/framework/console.hpp"
#include "cli/framework/dump_choice.hpp"
#include "dumpfmt/base/file.hpp"

namespace gcdump {

void InputOptions::declare(Usage& usage) {
  usage.add({"--runtime", &runtimeFolders_, "A folder with the .NET runtime that a core needs", "DIR"});
  usage.add({"--no-cache", &skipsCache_, "Neither read nor write cached indexes"});
}

OpenOptions InputOptions::openOptions() const {
  return {.import = {.runtimeFolders = runtimeFolders_}, .usesCache = !skipsCache_, .progress = showProgress};
}

void OutputOptions::declare(Usage& usage, std::vector<std::string> formats) {
  formats_ = std::move(formats);
  usage.add({"--format", &format_, "Default: what -o ends in, else " + formats_.front(), "", formats_});
  usage.add({"-o,--output", &path_, "Write to a file instead of stdout", "FILE"});
}

std::string OutputOptions::formatName() const {
  if (!format_.empty()) return format_;
  const auto named = std::ranges::find_if(formats_, [&](const std::string& format) {
    return path_.ends_with(format == "markdown" ? ".md" : "." + format);
  });
  return named != formats_.end() ? *named : formats_.front();
}

Style OutputOptions::style() const {
  return {.hasColour = path_.empty() && stdoutTakesColour()};
}

void OutputOptions::deliver(std::string_view report, const std::vector<std::string>& warnings) const {
  for (const std::string& warning : warnings) printWarning(warning);
  struct stat status {};
  if (path_.empty() || path_ == "-" || path_ == "/dev/stdout") {
    printResult(report);
  } else if (stat(path_.c_str(), &status) == 0 && (S_ISCHR(status.st_mode) || S_ISFIFO(status.st_mode))) {
    const Descriptor device(::open(path_.c_str(), O_WRONLY | O_CLOEXEC));
    if (!device.isOpen()) throwSystemError("cannot open " + path_);
    writeAll(device.get(), asBytes(report));
  } else {
    if (isDumpFile(path_)) throw Error(path_ + " is a dump; choose another name for the report");
    AtomicFile file(path_);
    file.write(asBytes(report));
    file.commit();
  }
}

}  // namespace gcdump
