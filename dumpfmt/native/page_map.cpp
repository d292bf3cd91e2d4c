#include "dumpfmt/native/page_map.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <array>

namespace gcdump::native {
namespace {

constexpr std::uint64_t kIsPresent = std::uint64_t{1} << 63;
constexpr std::uint64_t kIsSwapped = std::uint64_t{1} << 62;
constexpr std::uint64_t kIsOfFile = std::uint64_t{1} << 61;
constexpr std::uint64_t kIsExclusive = std::uint64_t{1} << 56;
constexpr std::size_t kPagesPerRead = 2048;

bool isAmong(PageMap::Pages pages, std::uint64_t entry) {
  if (pages == PageMap::Pages::Touched) return (entry & (kIsPresent | kIsSwapped)) != 0;
  return (entry & kIsPresent) != 0 &&
         (pages == PageMap::Pages::Present || (entry & (kIsOfFile | kIsExclusive)) != 0);
}

void askWhichAreInMemory(Address first, std::span<std::uint64_t> entries) {
  std::array<unsigned char, kPagesPerRead> answers{};
  if (mincore(reinterpret_cast<void*>(raw(first)), entries.size() * kPage, answers.data()) != 0) answers = {};
  for (std::size_t index = 0; index < entries.size(); ++index)
    entries[index] = (answers[index] & 1) != 0 ? kIsPresent : 0;
}

}  // namespace

PageMap::PageMap() : file_(open("/proc/self/pagemap", O_RDONLY | O_CLOEXEC)) {}

void PageMap::visit(Extent extent, Pages pages, const std::function<void(Extent)>& visitor) const {
  std::array<std::uint64_t, kPagesPerRead> entries;
  Extent run;
  for (Address page = alignDown(extent.start, kPage); page < extent.end;) {
    const std::span part(entries.data(), std::min(entries.size(), (extent.end - page + kPage - 1) / kPage));
    const auto offset = static_cast<off_t>(raw(page) / kPage * sizeof(std::uint64_t));
    if (pread(file_.get(), part.data(), part.size_bytes(), offset) != static_cast<ssize_t>(part.size_bytes()))
      askWhichAreInMemory(page, part);
    for (const std::uint64_t entry : part) {
      if (isAmong(pages, entry)) {
        run = {run.isEmpty() ? page : run.start, page + kPage};
      } else if (!run.isEmpty()) {
        visitor(std::exchange(run, {}).within(extent));
      }
      page = page + kPage;
    }
  }
  if (!run.isEmpty()) visitor(run.within(extent));
}

}  // namespace gcdump::native
