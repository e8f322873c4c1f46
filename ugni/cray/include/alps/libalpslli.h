/* The low-level interface of ALPS. An exchange is lock, request, response, response bytes, unlock. */
#ifndef ALPS_LIBALPSLLI_H
#define ALPS_LIBALPSLLI_H

#include <stddef.h>
#include <stdint.h>

#include "alps.h"

#ifdef __cplusplus
extern "C" {
#endif

#define ALPS_APP_LLI_ALPS_REQ_START 1   /* No body. */
#define ALPS_APP_LLI_ALPS_REQ_EXITING 2 /* No body: the process is about to end cleanly. */
#define ALPS_APP_LLI_ALPS_REQ_APID 3    /* The body is a uint64_t. */
#define ALPS_APP_LLI_ALPS_REQ_GNI 4     /* The body is an alpsAppLLIGni_t. */

#define ALPS_APP_LLI_ALPS_STAT_OK 0
#define ALPS_APP_LLI_ALPS_STAT_REQ 1  /* No such request. */
#define ALPS_APP_LLI_ALPS_STAT_FAIL 2 /* The process is not part of a job. */
#define ALPS_APP_LLI_ALPS_STAT_READ 3 /* Nothing was asked, or the body is shorter. */

/* `count` records of alpsAppGni_t start at u.buf. */
typedef struct {
  int count;
  union {
    char buf[sizeof(alpsAppGni_t)];
    alpsAppGni_t first;
  } u;
} alpsAppLLIGni_t;

int alps_app_lli_lock(void);
int alps_app_lli_unlock(void);
int alps_app_lli_put_request(int code, const void* data, size_t length);
int alps_app_lli_get_response(int* status, size_t* count);
int alps_app_lli_get_response_bytes(void* buffer, size_t count);

#ifdef __cplusplus
}
#endif

#endif
