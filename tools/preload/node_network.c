/* A node's host name, and its interface ipogif0, by which a Cray carries IP over its own network.
 *
 * A rank of an MPI keeps the host's name and list of interfaces, since that MPI chooses its transports by
 * them. It still finds ipogif0 if it asks for that by name. */
#include <errno.h>
#include <ifaddrs.h>
#include <net/if.h>
#include <net/if_arp.h>
#include <netinet/in.h>
#include <stdarg.h>
#include <sys/ioctl.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "node.h"

static char interface_name[] = "ipogif0";
enum { INTERFACE_FLAGS = IFF_UP | IFF_RUNNING | IFF_NOARP, INTERFACE_MTU = 65520 };
static const uint32_t netmask = 0xFFFC0000;

/* Null unless gnisim has started this PE itself. */
static const char* own_name(void) {
  const char* folder = getenv("GNISIM_PE") != NULL ? known_node_folder() : NULL;
  return folder != NULL ? name_of_node(folder) : NULL;
}

static struct sockaddr_in socket_address(uint32_t address) {
  return (struct sockaddr_in){.sin_family = AF_INET, .sin_addr = {htonl(address)}};
}

int uname(struct utsname* names) {
  FIND_NEXT(uname);
  const int result = next(names);
  const char* name = own_name();
  if (result == 0 && name != NULL) snprintf(names->nodename, sizeof names->nodename, "%s", name);
  return result;
}

int gethostname(char* to, size_t bytes) {
  FIND_NEXT(gethostname);
  const char* name = own_name();
  if (name == NULL) return next(to, bytes);
  memcpy(to, name, strlen(name) < bytes ? strlen(name) + 1 : bytes);
  if (strlen(name) < bytes) return 0;
  errno = ENAMETOOLONG;
  return -1;
}

int __gethostname_chk(char* to, size_t bytes, size_t room) {
  if (bytes > room) abort();
  return gethostname(to, bytes);
}

unsigned if_nametoindex(const char* name) {
  FIND_NEXT(if_nametoindex);
  return next(strcmp(name, interface_name) == 0 && node_folder() != NULL ? "lo" : name);
}

static bool describe(unsigned long request, struct ifreq* interface) {
  if ((request != SIOCGIFADDR && request != SIOCGIFNETMASK && request != SIOCGIFHWADDR &&
       request != SIOCGIFFLAGS && request != SIOCGIFMTU && request != SIOCGIFINDEX) ||
      interface == NULL || strncmp(interface->ifr_name, interface_name, IFNAMSIZ) != 0)
    return false;
  const char* folder = node_folder();
  if (folder == NULL) return false;
  const long node = number_of_node(name_of_node(folder));
  const struct sockaddr_in address = socket_address(request == SIOCGIFADDR ? address_of_node(node) : netmask);
  switch (request) {
    case SIOCGIFFLAGS: interface->ifr_flags = INTERFACE_FLAGS; break;
    case SIOCGIFMTU: interface->ifr_mtu = INTERFACE_MTU; break;
    case SIOCGIFINDEX: interface->ifr_ifindex = (int)if_nametoindex(interface_name); break;
    case SIOCGIFHWADDR:
      interface->ifr_hwaddr = (struct sockaddr){ARPHRD_ETHER, {0, 1, 1, 0, (char)(node >> 8), (char)node}};
      break;
    default: memcpy(&interface->ifr_addr, &address, sizeof address);
  }
  return true;
}

/* As getifaddrs does. With no buffer the caller asks for the length of the list. */
static int list_interfaces(int (*host_ioctl)(int, unsigned long, ...), int fd, struct ifconf* list) {
  const int row = sizeof(struct ifreq);
  if (list->ifc_req != NULL && list->ifc_len < row) return host_ioctl(fd, SIOCGIFCONF, list);
  struct ifconf rest = {list->ifc_len - row, {.ifcu_req = list->ifc_req != NULL ? list->ifc_req + 1 : NULL}};
  if (host_ioctl(fd, SIOCGIFCONF, &rest) != 0) return -1;
  list->ifc_len = rest.ifc_len + row;
  if (list->ifc_req == NULL) return 0;
  *list->ifc_req = (struct ifreq){0};
  memcpy(list->ifc_req->ifr_name, interface_name, sizeof interface_name);
  describe(SIOCGIFADDR, list->ifc_req);
  return 0;
}

int ioctl(int fd, unsigned long request, ...) {
  FIND_NEXT(ioctl);
  va_list rest;
  va_start(rest, request);
  void* argument = va_arg(rest, void*);
  va_end(rest);
  if (request == SIOCGIFCONF && argument != NULL && own_name() != NULL)
    return list_interfaces(next, fd, argument);
  return describe(request, argument) ? 0 : next(fd, request, argument);
}

struct listed_interface {
  struct ifaddrs entry;
  struct sockaddr_in address;
  struct sockaddr_in netmask;
};

/* It comes first, since programs take the first that is not loopback for their node's. */
int getifaddrs(struct ifaddrs** list) {
  FIND_NEXT(getifaddrs);
  const char* name = own_name();
  if (name == NULL) return next(list);
  struct listed_interface* own = malloc(sizeof *own);
  if (own == NULL || next(list) != 0) return free(own), -1;
  *own = (struct listed_interface){{*list,
                                    interface_name,
                                    INTERFACE_FLAGS,
                                    (struct sockaddr*)&own->address,
                                    (struct sockaddr*)&own->netmask,
                                    {NULL},
                                    NULL},
                                   socket_address(address_of_node(number_of_node(name))),
                                   socket_address(netmask)};
  *list = &own->entry;
  return 0;
}

void freeifaddrs(struct ifaddrs* list) {
  FIND_NEXT(freeifaddrs);
  if (list == NULL || list->ifa_name != interface_name) return next(list);
  next(list->ifa_next);
  free(list);
}
