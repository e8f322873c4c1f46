/* Resolves a node's name, such as nid00008, to the address of its ipogif0.
 *
 * A static program takes this file only if it resolves names, since the linker warns of that. */
#include <arpa/inet.h>
#include <netdb.h>

#include "node.h"

/* Gives a node's address as text, and any other name as it is. */
static const char* resolve(const char* name, char room[INET_ADDRSTRLEN]) {
  const long node = name != NULL && known_node_folder() != NULL ? number_of_node(name) : -1;
  const struct in_addr address = {htonl(address_of_node(node))};
  return node < 0 ? name : inet_ntop(AF_INET, &address, room, INET_ADDRSTRLEN);
}

int getaddrinfo(const char* name, const char* service, const struct addrinfo* hints,
                struct addrinfo** found) {
  FIND_NEXT(getaddrinfo);
  char room[INET_ADDRSTRLEN];
  const char* asked = resolve(name, room);
  const int error = next(asked, service, hints, found);
  /* The name is shorter than any address. */
  if (error == 0 && asked != name && (*found)->ai_canonname != NULL)
    memcpy((*found)->ai_canonname, name, strlen(name) + 1);
  return error;
}

struct hostent* gethostbyname(const char* name) {
  FIND_NEXT(gethostbyname);
  char room[INET_ADDRSTRLEN];
  return next(resolve(name, room));
}

int gethostbyname_r(const char* name, struct hostent* host, char* buffer, size_t bytes,
                    struct hostent** found, int* error) {
  FIND_NEXT(gethostbyname_r);
  char room[INET_ADDRSTRLEN];
  return next(resolve(name, room), host, buffer, bytes, found, error);
}
