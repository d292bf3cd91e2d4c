#include "dumpfmt/format/block_codec.hpp"

#include <zstd.h>

#include <algorithm>
#include <array>
#include <memory>
#include <numeric>

namespace gcdump {
namespace {

constexpr int kCompressionLevel = 1;

std::size_t decompress(Bytes stored, void* plain, std::size_t size) {
  // A new context asks the processor for its features, which in a virtual machine takes longer than a small
  // block.
  thread_local const std::unique_ptr<ZSTD_DCtx, decltype(&ZSTD_freeDCtx)> context(ZSTD_createDCtx(),
                                                                                  ZSTD_freeDCtx);
  if (!context) throw std::bad_alloc();
  return ZSTD_decompressDCtx(context.get(), plain, size, stored.data(), stored.size());
}

template <class Word>
void splitPlanes(const Word* __restrict words, std::uint8_t* __restrict planes, std::size_t count) {
  for (std::size_t plane = 0; plane < sizeof(Word); ++plane) {
    for (std::size_t index = 0; index < count; ++index) {
      planes[plane * count + index] = static_cast<std::uint8_t>(words[index] >> (8 * plane));
    }
  }
}

template <class Word>
void joinPlanes(const std::uint8_t* __restrict planes, Word* __restrict words, std::size_t count) {
  for (std::size_t index = 0; index < count; ++index) {
    Word word = 0;
    for (std::size_t plane = 0; plane < sizeof(Word); ++plane) {
      word |= static_cast<Word>(Word{planes[plane * count + index]} << (8 * plane));
    }
    words[index] = word;
  }
}

/// Fills `sources` with the object that holds each reference from `first` on. It marks where each object's
/// references start and carries the marks forward, because a loop per object would mispredict at each one.
template <class Word>
void listSources(std::span<const std::uint32_t> firstReference, std::size_t first, std::span<Word> sources,
                 std::size_t earlierEntries = 0) {
  std::ranges::fill(sources, 0);
  std::size_t object = std::ranges::upper_bound(firstReference, first) - firstReference.begin();
  auto current = static_cast<Word>(earlierEntries + object - 1);
  for (; object < firstReference.size() && firstReference[object] - first < sources.size(); ++object) {
    sources[firstReference[object] - first] = static_cast<Word>(earlierEntries + object);
  }
  for (Word& source : sources) source = current = std::max(current, source);
}

template <class Word>
std::string encodeWords(Bytes plain, Encoding encoding) {
  const std::size_t count = plain.size() / sizeof(Word);
  const auto* words = reinterpret_cast<const Word*>(plain.data());
  const auto scratch = std::make_unique_for_overwrite<Word[]>(2 * count);
  Word* filtered = scratch.get() + count;
  if (encoding == Encoding::Deltas) {
    std::adjacent_difference(words, words + count, filtered);
    words = filtered;
  }
  splitPlanes(words, reinterpret_cast<std::uint8_t*>(scratch.get()), count);

  std::string stored(ZSTD_compressBound(plain.size()), '\0');
  const std::size_t size =
      ZSTD_compress(stored.data(), stored.size(), scratch.get(), plain.size(), kCompressionLevel);
  if (ZSTD_isError(size) != 0) throw Error(std::string("cannot compress: ") + ZSTD_getErrorName(size));
  return stored.substr(0, size);
}

template <class Word>
bool decodeWords(Bytes stored, std::span<std::byte> plain, std::size_t block, const ArrayShape& shape) {
  const std::size_t count = plain.size() / sizeof(Word);
  auto* words = reinterpret_cast<Word*>(plain.data());
  const auto scratch = std::make_unique_for_overwrite<Word[]>(count);
  if (decompress(stored, scratch.get(), plain.size()) != plain.size()) return false;
  joinPlanes(reinterpret_cast<const std::uint8_t*>(scratch.get()), words, count);

  if (shape.encoding == Encoding::Deltas) {
    std::partial_sum(words, words + count, words);
  } else if (shape.encoding == Encoding::Targets) {
    const std::span sources(scratch.get(), count);
    listSources(shape.firstReference, block * kBlockSize / sizeof(Word), sources);
    for (std::size_t index = 0; index < count; ++index) {
      words[index] = static_cast<Word>(sources[index] + ((words[index] >> 1) ^ -(words[index] & 1)));
    }
  }
  return true;
}

/// Calls `use` with a value of the unsigned type of that width.
auto withWord(std::uint8_t width, const auto& use) {
  switch (width) {
    case 8:
      return use(std::uint64_t{});
    case 4:
      return use(std::uint32_t{});
    case 2:
      return use(std::uint16_t{});
    default:
      return use(std::uint8_t{});
  }
}

}  // namespace

void subtractSources(std::span<std::uint32_t> targets, std::size_t first,
                     std::span<const std::uint32_t> firstReference, std::size_t earlierEntries) {
  std::array<std::uint32_t, 4096> batch;
  for (std::size_t done = 0; done < targets.size(); done += batch.size()) {
    const std::span sources(batch.data(), std::min(batch.size(), targets.size() - done));
    listSources(firstReference, first + done, sources, earlierEntries);
    for (std::size_t index = 0; index < sources.size(); ++index) {
      const std::uint32_t delta = targets[done + index] - sources[index];
      targets[done + index] = (delta << 1) ^ -(delta >> 31);
    }
  }
}

std::string encodeBlock(Bytes plain, std::uint8_t width, Encoding encoding) {
  return withWord(width, [&](auto word) { return encodeWords<decltype(word)>(plain, encoding); });
}

bool decodeBlock(Bytes stored, std::span<std::byte> plain, std::size_t block, const ArrayShape& shape) {
  return withWord(shape.width,
                  [&](auto word) { return decodeWords<decltype(word)>(stored, plain, block, shape); });
}

}  // namespace gcdump
