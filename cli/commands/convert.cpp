#include <fmt/core.h>

#include "analyzer/sql/export.hpp"
#include "cli/framework/console.hpp"
#include "cli/framework/shared_options.hpp"
#include "dumpfmt/sources/core/runtime_search.hpp"
#include "dumpfmt/sources/gcdump/gcdump_file.hpp"
#include "dumpfmt/sources/packed/unpacking.hpp"

namespace gcdump {
namespace {

class ConvertCommand : public Command {
 public:
  void declare(Usage& usage) override {
    usage.add({.names = "DUMP", .value = &source_, .help = kDumpHelp, .isRequired = true});
    usage.add({.names = "-o,--output",
               .value = &destination_,
               .help = "The file to write. It holds no string contents or field values",
               .valueName = "FILE",
               .isRequired = true});
    usage.add({.names = "--format",
               .value = &format_,
               .help = "Default: by the extension of FILE",
               .choices = {"dump", "gcdump", "sqlite"}});
    input_.declare(usage);
  }

  ExitCode run() override {
    if (format_.empty()) format_ = formatOfDestination();
    protectDestination();
    OpenOptions options = input_.openOptions();
    options.usesCache = false;  // People go on with the new file.
    const Heap heap(source_, options);
    if (format_ == "sqlite") {
      exportSqlite(heap, destination_);
    } else {
      AtomicFile file(destination_);
      format_ == "dump" ? writeDump(heap.snapshot(), file.descriptor())
                        : writeGcDumpFile(heap.snapshot(), file.descriptor());
      file.commit();
    }
    for (const std::string& warning : heap.snapshot().provenance.warnings) printWarning(warning);
    printNote(fmt::format("Wrote {}", destination_));
    return ExitCode::Done;
  }

 private:
  std::string formatOfDestination() const {
    if (destination_.ends_with(".dump")) return "dump";
    if (destination_.ends_with(".gcdump")) return "gcdump";
    for (const char* extension : {".sqlite", ".sqlite3", ".db"}) {
      if (destination_.ends_with(extension)) return "sqlite";
    }
    throw Error(
        fmt::format("cannot tell what to write to {}: end its name in .dump, .gcdump or .sqlite, or give "
                    "--format",
                    destination_));
  }

  /// Every output holds less than its input, and far less than a core.
  void protectDestination() const {
    const auto existing = mapIfPresent(destination_);
    if (!existing) return;
    const auto source = openInput(source_);
    if (existing->status().st_ino == source->status().st_ino &&
        existing->status().st_dev == source->status().st_dev) {
      throw Error(fmt::format("{} is the input; choose another name for the output", destination_));
    }
    if (startsLikeProcessImage(existing->bytes()) ||
        holdsPackedDump(existing->bytes(), startsLikeProcessImage)) {
      throw Error(
          fmt::format("{} is a core, which would be lost; choose another name for the output", destination_));
    }
  }

  std::string source_;
  std::string destination_;
  std::string format_;
  InputOptions input_;
};

const Registration<ConvertCommand> kConvertRegistration(
    {"convert", CommandGroup::Other,
     "Turn any dump into a small .dump without user data, a .gcdump or an SQLite database",
     "gcdump convert core_20250131 -o shop.dump\ngcdump convert shop.dump -o shop.sqlite"});

}  // namespace
}  // namespace gcdump
