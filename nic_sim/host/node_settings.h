/* What a PE's environment says of its node, for the stand-ins of libgnisim_node. It is C, since they are. */
#pragma once

#include <stdbool.h>

/* A folder that need not exist yet. Its name is the node's, such as nid00008, and its parent is the run's. */
#define GNISIM_NODE_FOLDER_VARIABLE "GNISIM_NODE_FOLDER"
#define GNISIM_NODE_CNAME_VARIABLE "GNISIM_NODE_CNAME"
#define GNISIM_NODE_NAME_FORMAT "nid%05u"

/* A file is one of huge pages if its path holds this, and then the size of a page. */
#define GNISIM_HUGE_PAGE_MARK "gnisim-hugetlbfs/pagesize-"

#ifdef __cplusplus
extern "C" {
#endif

enum { GNISIM_NODES_MAX = 16384, GNISIM_NODE_PATH_BYTES = 256 };

/* Makes the node's folder for pages of that size, and joins the job for it if need be. False if it cannot. */
bool gnisim_node_huge_folder(long page_bytes, char path[GNISIM_NODE_PATH_BYTES]);

#ifdef __cplusplus
}
#endif
