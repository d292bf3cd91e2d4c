#include "tests/fuzz/targets/mutation.hpp"

#include <random>

namespace gcdump {
namespace {

void mutateOnce(std::string& input, std::mt19937_64& random) {
  if (input.empty()) return;
  // Formats keep their tables at one end, so half of the changes are near one.
  const std::size_t distance =
      random() % (random() % 2 == 0 ? input.size() : std::min<std::size_t>(input.size(), 512));
  const std::size_t place = random() % 2 == 0 ? distance : input.size() - 1 - distance;
  const std::size_t width = std::min<std::size_t>(std::size_t{1} << random() % 4, input.size() - place);
  switch (random() % 16) {
    case 0:
      input.resize(place);
      break;
    case 1:
    case 2:
      std::memmove(&input[place], &input[random() % (input.size() - width + 1)], width);
      break;
    case 3:
    case 4:
    case 5:
    case 6:
      input.replace(place, width, width, random() % 2 == 0 ? '\0' : '\xff');
      break;
    default:
      input[place] = static_cast<char>(input[place] ^ (1 << random() % 8));
  }
}

}  // namespace

MutationCounts runMutations(const FuzzTarget& target, std::span<const std::string> seeds, std::size_t count) {
  MutationCounts counts;
  for (std::size_t number = 0; number < count; ++number) {
    std::mt19937_64 random(number);
    std::string input = seeds[number % seeds.size()];
    for (std::size_t changes = 1 + random() % 4; changes > 0; --changes) mutateOnce(input, random);
    // A copy of the exact size, so that a sanitizer sees a read past the end.
    const std::vector<char> exact(input.begin(), input.end());
    ++(target.accepts(std::as_bytes(std::span(exact))) ? counts.read : counts.refused);
  }
  return counts;
}

}  // namespace gcdump
