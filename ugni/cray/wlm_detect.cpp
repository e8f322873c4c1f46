#include <wlm_detect.h>

#include <cstring>

char* wlm_detect_get_active() { return strdup(wlm_detect_get_default()); }

const char* wlm_detect_get_default() { return "ALPS"; }
