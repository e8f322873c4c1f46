/* The records of ALPS's reservation file. Programs need them to compile; gnisim writes no such file. */
#ifndef ALPS_APINFO_H
#define ALPS_APINFO_H

#include "alps.h"

#define ALPS_APPINFO_VERSION 3

typedef struct {
  int apNum;
} appInfoHdr_t;

typedef struct {
  unsigned resId;
  int numCmds;
  int numPlaces;
} appInfo_t;

typedef struct {
  int width;
} cmdDetail_t;

typedef struct {
  int nid;
  int numPEs;
  int cpuCnt;
} placeNodeList_ver3_t;

#endif
