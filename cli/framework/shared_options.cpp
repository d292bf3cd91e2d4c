#include "cli/framework/shared_options.hpp"

#include <fcntl.h>

#include "analyzer/text/caseless.hpp"
#include "cli/framework/console.hpp"
#include "cli/framework/dump_choice.hpp"
#include "dumpfmt/base/file.hpp"

namespace gcdump {
namespace {

bool namesStdout(const std::string& path) {
  return path.empty() || path == "-" || path == "/dev/stdout";
}

/// A device, a pipe, or a file that the shell has already opened for us. None of them can be replaced.
bool namesStream(const std::string& path) {
  if (path == "/dev/stderr" || path.starts_with("/dev/fd/") || path.starts_with("/proc/self/fd/"))
    return true;
  struct stat status {};
  return stat(path.c_str(), &status) == 0 && (S_ISCHR(status.st_mode) || S_ISFIFO(status.st_mode));
}

bool hasExtensionOf(const std::string& path, const std::string& format) {
  const std::size_t dot = path.rfind('.');
  if (dot == std::string::npos) return false;
  const std::string_view extension = std::string_view(path).substr(dot + 1);
  return equalsIgnoringCase(extension, format) ||
         (format == "markdown" && equalsIgnoringCase(extension, "md")) ||
         (format == "html" && equalsIgnoringCase(extension, "htm"));
}

}  // namespace

void writeReport(const std::string& path, const ReportSource& source) {
  if (namesStdout(path)) {
    source(printResult);
  } else if (namesStream(path)) {
    const Descriptor device(::open(path.c_str(), O_WRONLY | O_APPEND | O_CLOEXEC));
    if (!device.isOpen()) throwSystemError("cannot open " + path);
    source([&](std::string_view piece) { writeAll(device.get(), asBytes(piece)); });
  } else {
    if (isDumpFile(path)) throw Error(path + " is a dump; choose another name for the report");
    AtomicFile file(path);
    source([&](std::string_view piece) { file.write(asBytes(piece)); });
    file.commit();
  }
}

void writeReport(const std::string& path, std::string_view report) {
  writeReport(path, [&](const auto& write) { write(report); });
}

void InputOptions::declare(Usage& usage) {
  usage.add({"--runtime", &runtimeFolders_,
             "A folder with a core's runtime or assemblies, or `none` to use the core alone", "DIR"});
  usage.add({"--no-cache", &skipsCache_, "Neither read nor write cached indexes"});
}

OpenOptions InputOptions::openOptions(CodeSettings code) const {
  return {.import = {.runtimeFolders = runtimeFolders_},
          .code = std::move(code),
          .usesCache = !skipsCache_,
          .progress = showProgress};
}

void PolicyOptions::declare(Usage& usage) {
  usage.add({"--policy", &path_, "Default: the nearest gcdump.toml", "FILE"});
  usage.add({"--no-policy", &skipsPolicy_, "Read no gcdump.toml"});
}

Policy PolicyOptions::read() const {
  if (skipsPolicy_ && !path_.empty()) throw Error("--policy and --no-policy exclude each other");
  if (skipsPolicy_) return {};
  return path_.empty() ? Policy::nearest(".") : Policy::read(path_);
}

void OutputOptions::declare(Usage& usage, std::vector<std::string> formats) {
  formats_ = std::move(formats);
  usage.add({"--format", &format_, "Default: what -o ends in, else " + formats_.front(), "", formats_});
  usage.add({"-o,--output", &path_, "Write to a file instead of stdout", "FILE"});
}

std::string OutputOptions::formatName() const {
  if (!format_.empty()) return format_;
  for (const std::string& format : formats_) {
    if (hasExtensionOf(path_, format)) return format;
  }
  // Plain text under such a name would hand unescaped type names to a browser or a spreadsheet.
  for (const std::string format : {"html", "csv", "markdown"}) {
    if (hasExtensionOf(path_, format))
      throw Error("this command writes no " + format + ". Choose another name than " + path_ +
                  ", or give --format");
  }
  return formats_.front();
}

Style OutputOptions::style() const {
  return {.hasColour = writesToStdout() && stdoutTakesColour()};
}

bool OutputOptions::writesToStdout() const {
  return namesStdout(path_);
}

void OutputOptions::deliver(std::string_view report, const std::vector<std::string>& warnings) const {
  for (const std::string& warning : warnings) printWarning(warning);
  writeReport(path_, report);
}

}  // namespace gcdump
