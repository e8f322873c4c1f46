/* A per-process cache of memory registrations, which it makes and ends through the program's callbacks. */
#ifndef UDREG_PUB_H
#define UDREG_PUB_H

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef enum udreg_return {
  UDREG_RC_SUCCESS = 0,
  UDREG_RC_INVALID_PARAM,
  UDREG_RC_NO_MATCH,
  UDREG_RC_NO_SPACE,
  UDREG_RC_ERROR_NO_DEVICE,
  UDREG_RC_ERROR_RESOURCE,
  UDREG_RC_BUSY
} udreg_return_t;

typedef enum udreg_stat {
  UDREG_STAT_CACHE_HIT,
  UDREG_STAT_CACHE_MISS,
  UDREG_STAT_CACHE_EVICTED
} udreg_stat_t;

/* An entry that nobody uses stays registered until it is evicted. */
#define UDREG_CC_MODE_USE_LAZY_DEREG 0x1
#define UDREG_CC_MODE_USE_LARGE_PAGES 0x2
/* Accepted: a full cache always evicts by itself. */
#define UDREG_CC_MODE_USE_EVICT_W_UNREG 0x4
/* An entry whose memory is no longer mapped is never returned. */
#define UDREG_CC_MODE_USE_KERNEL_CACHE 0x8

#define UDREG_MAX_CACHENAME_LEN 64

/* From device_reg_func: this memory can never be registered. NULL means that there is no room for now. */
#define UDREG_DEVICE_REG_FAILED ((void*)-1)

typedef struct udreg_cache* udreg_cache_handle_t;

typedef struct udreg_cache_attr {
  char cache_name[UDREG_MAX_CACHENAME_LEN];
  uint32_t max_entries;
  uint32_t modes;
  uint32_t debug_mode;
  uint32_t debug_rank;
  void* reg_context;
  void* dreg_context;
  void* destructor_context;
  void* (*device_reg_func)(void* addr, uint64_t length, void* context);
  uint32_t (*device_dereg_func)(void* device_data, void* context);
  void (*destructor_callback)(void* context);
} udreg_cache_attr_t;

typedef struct udreg_entry {
  uint64_t addr;
  uint64_t len;
  void* device_data;
} udreg_entry_t;

udreg_return_t UDREG_CacheCreate(udreg_cache_attr_t* attributes);
udreg_return_t UDREG_CacheAccess(const char* name, udreg_cache_handle_t* cache);
udreg_return_t UDREG_CacheRelease(udreg_cache_handle_t cache);
udreg_return_t UDREG_CacheDestroy(udreg_cache_handle_t cache);

/* Takes a reference to an entry that covers the range. Either of the next two gives it back. */
udreg_return_t UDREG_Register(udreg_cache_handle_t cache, void* addr, uint64_t length, udreg_entry_t** entry);
udreg_return_t UDREG_Unregister(udreg_cache_handle_t cache, udreg_entry_t* entry);
udreg_return_t UDREG_DecrRefcount(udreg_cache_handle_t cache, udreg_entry_t* entry);
/* Deregisters the entry that has been idle longest. */
udreg_return_t UDREG_Evict(udreg_cache_handle_t cache);

udreg_return_t UDREG_GetStat(udreg_cache_handle_t cache, udreg_stat_t statistic, uint64_t* value);
udreg_return_t UDREG_ResetStat(udreg_cache_handle_t cache, udreg_stat_t statistic);

#ifdef __cplusplus
}
#endif

#endif
