/* How a job is laid out, as one of its nodes sees it. */
#ifndef ALPS_TOOL_ASSIST_H
#define ALPS_TOOL_ASSIST_H

#include "alps.h"

typedef struct {
  uint64_t apid;
  int numPes;
  int numCmds;
  int numNodes;
  int firstPe; /* The lowest rank on this node. */
  int numPesHere;
} alpsAppLayout_t;

#endif
