// Each target feeds bytes to a parser, and what it parses to the code that trusts the result.
#pragma once

#include <string>
#include <vector>

#include "dumpfmt/base/file.hpp"
#include "dumpfmt/model/snapshot.hpp"
#include "tests/support/fake_process.hpp"

namespace gcdump {

struct FuzzTarget {
  std::string_view name;
  void (*run)(Bytes input);
  /// Sound inputs to start from.
  std::vector<std::string> (*seeds)();

  /// False if the input was refused with an Error. Any other exception, like a crash, is a find.
  bool accepts(Bytes input) const;
};

std::span<const FuzzTarget> fuzzTargets();
const FuzzTarget& fuzzTargetNamed(std::string_view name);

void fuzzDump(Bytes input);
/// Repairs the checksums first, so that mutations reach what lies behind them.
void fuzzDumpSections(Bytes input);
std::vector<std::string> dumpSeeds();
void fuzzGcDump(Bytes input);
std::vector<std::string> gcDumpSeeds();

/// A PE image, or metadata alone.
void fuzzAssembly(Bytes input);
void fuzzPdb(Bytes input);
std::vector<std::string> metadataSeeds();
void fuzzIl(Bytes input);
std::vector<std::string> ilSeeds();

/// The input is a made-up process's layout, type data and heap.
void fuzzHeap(Bytes input);
std::vector<std::string> heapSeeds();

void fuzzPacked(Bytes input);
std::vector<std::string> packedSeeds();
/// An ELF core or a minidump, up to the search for its runtime.
void fuzzProcessImage(Bytes input);
std::vector<std::string> elfCoreSeeds();
std::vector<std::string> minidumpSeeds();
/// The file of a module that a minidump leaves out.
void fuzzModule(Bytes input);
std::vector<std::string> moduleSeeds();
/// The input says where to damage one of the real cores and minidumps in $GCDUMP_FUZZ_DUMPS, a list like
/// PATH.
void fuzzRuntime(Bytes input);
std::vector<std::string> runtimeSeeds();

/// A file in memory.
std::shared_ptr<const MappedFile> fileWith(Bytes content);
/// Throws what is no Error.
void requireConsistent(const Snapshot& snapshot);
/// A small process with something of every kind.
void populate(FakeProcess& process);

}  // namespace gcdump
