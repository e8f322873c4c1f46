/* The release of the DMAPP interface that dmapp.h provides in full. */
#ifndef _DMAPP_REV_H
#define _DMAPP_REV_H

#define DMAPP_MAJOR_REV 3
#define DMAPP_MINOR_REV 1
#define DMAPP_VERSION ((DMAPP_MAJOR_REV << 24) | (DMAPP_MINOR_REV << 16))

#endif
