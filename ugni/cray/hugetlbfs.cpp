#include <gnisim.h>
#include <hugetlbfs.h>
#include <sys/mman.h>
#include <unistd.h>

#include <array>
#include <bit>
#include <cctype>
#include <cerrno>
#include <cstdlib>
#include <mutex>
#include <string>
#include <string_view>

#include "nic_sim/host/node_settings.h"
#include "nic_sim/model/types.hpp"

// Only a process that has the stand-ins of a node can map a file without sizing it.
#pragma weak gnisim_node_huge_folder

namespace {

// The default is one of the page sizes that a Cray offers. Programs size their staging buffers by it, and
// ComEx, which frees larger ones twice, needs this much for its own tests.
constexpr long default_page_bytes = 8 << 20;
// The file is so large that any mapping fits. Only what is touched costs memory.
constexpr off_t unsized_file_bytes = off_t{1} << 44;
constexpr int page_bits_max = 34;

bool is_page_size(long bytes) {
  return bytes > getpagesize() && bytes <= 1L << page_bits_max &&
         std::has_single_bit(static_cast<uint64_t>(bytes));
}

}  // namespace

long gethugepagesize() {
  const char* text = std::getenv("HUGETLB_DEFAULT_PAGE_SIZE");
  if (text == nullptr) return default_page_bytes;
  char* unit = nullptr;
  uint64_t bytes = std::strtoull(text, &unit, 10);
  if (const size_t power = std::string_view("KMG").find(static_cast<char>(std::toupper(*unit)));
      power != std::string_view::npos)
    bytes <<= 10 * (power + 1);
  return is_page_size(static_cast<long>(bytes)) ? static_cast<long>(bytes) : default_page_bytes;
}

int gethugepagesizes(long sizes[], int capacity) {
  if (sizes == nullptr) return 1;
  if (capacity > 0) sizes[0] = gethugepagesize();
  return capacity > 0 ? 1 : 0;
}

void* get_huge_pages(size_t length, ghp_t /*flags*/) {
  const auto page = static_cast<size_t>(gethugepagesize());
  const size_t bytes = gnisim::round_up(length, page);
  // Finds an aligned gap. Another thread may take it before we do, hence the tries.
  for (int tries = 0; tries < 8 && length != 0 && bytes >= length; ++tries) {
    void* gap = mmap(nullptr, bytes + page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (gap == MAP_FAILED) break;
    munmap(gap, bytes + page);
    void* memory = nullptr;
    void* aligned =
        gnisim::pointer_to(gnisim::Address{gnisim::round_up(gnisim::raw(gnisim::address_of(gap)), page)});
    if (gnisim_mem_map(aligned, bytes, &memory) == GNI_RC_SUCCESS) return memory;
  }
  errno = ENOMEM;
  return nullptr;
}

void free_huge_pages(void* pages) {
  if (pages != nullptr) gnisim_mem_unmap(pages);
}

void* get_hugepage_region(size_t length, ghr_t /*flags*/) {
  return get_huge_pages(length != 0 ? length : 1, GHP_DEFAULT);
}

void free_hugepage_region(void* region) { free_huge_pages(region); }

int hugetlbfs_unlinked_fd() { return hugetlbfs_unlinked_fd_for_size(gethugepagesize()); }

int hugetlbfs_unlinked_fd_for_size(long page_size) {
  if (!is_page_size(page_size)) return errno = EINVAL, -1;
  const int fd = memfd_create((GNISIM_HUGE_PAGE_MARK + std::to_string(page_size)).c_str(), 0);
  if (fd < 0 || ftruncate(fd, unsized_file_bytes) == 0) return fd;
  close(fd);
  return -1;
}

const char* hugetlbfs_find_path() { return hugetlbfs_find_path_for_size(gethugepagesize()); }

const char* hugetlbfs_find_path_for_size(long page_size) {
  static std::mutex mutex;
  // By the power of two. The caller may keep a path for ever.
  static std::array<std::array<char, GNISIM_NODE_PATH_BYTES>, page_bits_max + 1> paths;
  if (!is_page_size(page_size) || gnisim_node_huge_folder == nullptr) return nullptr;
  const std::lock_guard lock(mutex);
  char* path = paths.at(std::countr_zero(static_cast<uint64_t>(page_size))).data();
  if (*path == '\0' && !gnisim_node_huge_folder(page_size, path)) *path = '\0';
  return *path != '\0' ? path : nullptr;
}
