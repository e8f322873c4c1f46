/* The interface of libhugetlbfs, served by ordinary pages. Regions are memory that peers can map. */
#ifndef _HUGETLBFS_H
#define _HUGETLBFS_H

#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

/* From HUGETLB_DEFAULT_PAGE_SIZE, or else 8 MiB. */
long gethugepagesize(void);
int gethugepagesizes(long sizes[], int capacity);

typedef unsigned long ghp_t;
#define GHP_DEFAULT 0x01UL

typedef unsigned long ghr_t;
#define GHR_STRICT 0x10000000UL
#define GHR_FALLBACK 0x20000000UL
#define GHR_COLOR 0x40000000UL
#define GHR_DEFAULT (GHR_FALLBACK | GHR_COLOR)

/* Zeroed memory, aligned to the huge-page size; NULL on failure. */
void* get_huge_pages(size_t length, ghp_t flags);
void free_huge_pages(void* pages);
void* get_hugepage_region(size_t length, ghr_t flags);
void free_hugepage_region(void* region);

/* A file that can be mapped without being sized first; -1 on failure. */
int hugetlbfs_unlinked_fd(void);
int hugetlbfs_unlinked_fd_for_size(long page_size);

/* This node's folder of such files, which goes with the job. NULL for a size that is no power of two, and
 * unless gnisim run or aprun has started the job. */
const char* hugetlbfs_find_path(void);
const char* hugetlbfs_find_path_for_size(long page_size);

#ifdef __cplusplus
}
#endif

#endif
