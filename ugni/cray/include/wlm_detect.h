/* Which workload manager runs the machine. Both calls say ALPS. */
#ifndef WLM_DETECT_H
#define WLM_DETECT_H

#ifdef __cplusplus
extern "C" {
#endif

/* The caller may free this one. */
char* wlm_detect_get_active(void);
const char* wlm_detect_get_default(void);

#ifdef __cplusplus
}
#endif

#endif
