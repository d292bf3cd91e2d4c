#include "analyzer/sql/query_output.hpp"
#include "analyzer/sql/store.hpp"
#include "cli/framework/console.hpp"
#include "cli/framework/shared_options.hpp"

namespace gcdump {
namespace {

class SqlCommand : public Command {
 public:
  void declare(Usage& usage) override {
    usage.add({.names = "DUMPS",
               .value = &dumps_,
               .help = "One dump or two, which are the schemas a and b",
               .isRequired = true});
    usage.add(
        {.names = "-e,--execute",
         .value = &query_,
         .help = "SQLite statements over objects, refs, dominators, types, roots, holders, findings and more",
         .valueName = "QUERY",
         .isRequired = true});
    output_.declare(usage, {"text", "json", "csv"});
    input_.declare(usage);
  }

  ExitCode run() override {
    if (query_.empty()) throw Error("the query after -e is empty");
    std::vector<Heap> heaps;
    for (const std::string& path : dumps_) heaps.push_back(input_.open(path));
    SqlStore store(heaps);
    for (const Heap& heap : heaps) {
      for (const std::string& warning : heap.snapshot().provenance.warnings)
        printWarning(heap.name() + ": " + warning);
    }
    output_.stream([&](const TextSink& write) {
      store.query(query_,
                  [&](Statement& rows) { writeRows(rows, output_.format(), output_.style(), write); });
    });
    return ExitCode::Done;
  }

 private:
  std::vector<std::string> dumps_;
  std::string query_;
  InputOptions input_;
  OutputOptions output_;
};

const Registration<SqlCommand> kSqlRegistration(
    {"sql", CommandGroup::Explore, "Query one dump or two with SQL",
     "gcdump sql -e 'SELECT address, type, retained FROM dominators ORDER BY retained DESC LIMIT 10' a.dump\n"
     "gcdump sql -e 'SELECT name, count FROM b.types EXCEPT SELECT name, count FROM a.types' a.dump b.dump"});

}  // namespace
}  // namespace gcdump
