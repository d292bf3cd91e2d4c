#include <map>
#include <memory>
#include <mutex>
#include <thread>

#include "gc/recorder/native/byte_countdown.hpp"
#include "gc/recorder/native/sample_table.hpp"
#include "tests/support/catch.hpp"

namespace gcdump {
namespace {

Address chunkNumbered(std::uint64_t number) {
  return Address{0x7f00'0000'0000 + number * 40'016};
}

std::map<std::uint64_t, std::uint64_t> weightsBySize(const SampleTable& table) {
  std::map<std::uint64_t, std::uint64_t> weights;
  table.visit([&](Address, const NativeAllocation& sample) { weights[sample.size] += sample.weight; });
  return weights;
}

TEST_CASE("the weights of malloc's samples add up to what each size took") {
  const auto countdown = std::make_unique<ByteCountdown>();
  const std::map<std::uint64_t, int> callsBySize{{64, 500}, {4096, 8}, {40'000, 1}, {1'000'000, 1}};
  constexpr int kRounds = 20'000;
  std::map<std::uint64_t, double> weights;
  for (int round = 0; round < kRounds; ++round) {
    for (const auto& [size, calls] : callsBySize) {
      for (int call = 0; call < calls; ++call) {
        if (!countdown->passes(size)) weights[size] += countdown->weightOf(size);
      }
    }
  }
  for (const auto& [size, calls] : callsBySize)
    CHECK(std::abs(weights[size] / (size * calls * kRounds) - 1) < 0.1);
}

TEST_CASE("a sample of malloc lasts until its address is freed or handed out again") {
  const auto table = std::make_unique<SampleTable>();
  for (std::uint64_t number = 0; number < 100; ++number)
    table->add(chunkNumbered(number), {.size = 1, .weight = 1});
  for (std::uint64_t number = 50; number < 100'000; ++number) table->forget(chunkNumbered(number));
  table->add(chunkNumbered(0), {.size = 2, .weight = 7});
  CHECK(weightsBySize(*table) == std::map<std::uint64_t, std::uint64_t>{{1, 49}, {2, 7}});
  CHECK(table->heldBytes() == 100 * sizeof(NativeAllocation));
}

TEST_CASE("a full table of samples keeps the weight of the old and of the new") {
  const auto table = std::make_unique<SampleTable>();
  constexpr std::uint64_t kEach = 5 * SampleTable::kCapacity;
  for (std::uint64_t number = 0; number < 2 * kEach; ++number)
    table->add(chunkNumbered(number), {.size = number / kEach, .weight = 100});
  const auto weights = weightsBySize(*table);
  for (const std::uint64_t half : {0, 1}) CHECK(std::abs(weights.at(half) / (kEach * 100.0) - 1) < 0.1);
  CHECK(table->heldBytes() == SampleTable::kCapacity * sizeof(NativeAllocation));
}

TEST_CASE("threads that free while others fill the table of samples leave it empty") {
  const auto table = std::make_unique<SampleTable>();
  std::mutex adding;
  std::vector<std::jthread> threads;
  for (std::uint64_t thread = 0; thread < 4; ++thread) {
    threads.emplace_back([&, first = thread * SampleTable::kCapacity] {
      for (int round = 0; round < 10; ++round) {
        for (std::uint64_t number = 0; number < SampleTable::kCapacity; ++number) {
          const std::lock_guard lock(adding);
          table->add(chunkNumbered(first + number), {.size = 1, .weight = 1});
        }
        for (std::uint64_t number = 0; number < SampleTable::kCapacity; ++number)
          table->forget(chunkNumbered(first + number));
      }
    });
  }
  threads.clear();
  CHECK(weightsBySize(*table).empty());
  for (std::uint64_t number = 0; number < 1000; ++number)
    table->add(chunkNumbered(number), {.size = 1, .weight = 1});
  CHECK(weightsBySize(*table).at(1) == 1000);
}

}  // namespace
}  // namespace gcdump
