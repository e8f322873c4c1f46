/* Both process-management interfaces. Cray's extensions are in pmi.h. */
#ifndef PMI_CRAY_H_INCLUDED
#define PMI_CRAY_H_INCLUDED

#include "pmi.h"
#include "pmi2.h"

#endif
