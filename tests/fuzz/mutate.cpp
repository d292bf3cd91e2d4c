// usage: mutate TARGET COUNT [SEED_FILE...]
// A seeded mutation pass over real files. Prints how many inputs were read and how many refused, and the peak
// of resident memory in MB.
#include <sys/resource.h>

#include <iostream>

#include "dumpfmt/base/file.hpp"
#include "tests/fuzz/targets/mutation.hpp"

int main(int argc, char** argv) {
  const std::vector<std::string> arguments(argv + 1, argv + argc);
  const gcdump::FuzzTarget& target = gcdump::fuzzTargetNamed(arguments.at(0));
  const std::size_t count = std::stoul(arguments.at(1));
  std::vector<std::string> seeds;
  for (const std::string& path : std::span(arguments).subspan(2)) {
    seeds.emplace_back(gcdump::asText(gcdump::MappedFile::open(path)->bytes()));
    target.run(gcdump::asBytes(seeds.back()));
  }
  if (seeds.empty()) seeds = target.seeds();
  if (seeds.empty()) return 2;
  const gcdump::MutationCounts counts = runMutations(target, seeds, count);
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  std::cout << counts.read << ' ' << counts.refused << ' ' << usage.ru_maxrss / 1024 << '\n';
}
