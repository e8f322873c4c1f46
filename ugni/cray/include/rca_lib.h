/* Where nodes stand: x, y and z on Gemini's torus; group, chassis and blade on Aries.
 * The calls give 0, or -1 for an unknown node. */
#ifndef RCA_LIB_H
#define RCA_LIB_H

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct {
  uint8_t mesh_x;
  uint8_t mesh_y;
  uint8_t mesh_z;
} rca_mesh_coord_t;

int rca_get_meshcoord(int nid, rca_mesh_coord_t* coordinates);
/* The largest coordinates, not their counts. */
int rca_get_max_dimension(rca_mesh_coord_t* coordinates);

#ifdef __cplusplus
}
#endif

#endif
