#ifndef ALPS_LIBALPSUTIL_H
#define ALPS_LIBALPSUTIL_H

#include <netinet/in.h>

#include "alps_toolAssist.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Gives 1 on success and -1 on failure. Any array may be NULL; release the others with free().
 * placementList has each rank's node. The four target arrays have an entry for each node: its id,
 * first rank, number of ranks and address. The last four have one for each MPMD command. */
int alps_get_placement_info(uint64_t apid, alpsAppLayout_t* layout, int** placementList, int** targetNids,
                            int** targetPes, int** targetLen, struct in_addr** targetIps, int** startPe,
                            int** totalPes, int** nodePes, int** peCpus);

#ifdef __cplusplus
}
#endif

#endif
