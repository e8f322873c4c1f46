/* Times an 8-byte get and puts of 1 MiB between two hosts. With -DPEER they are a bare TCP round trip and a
 * bare stream: the program listens at its first argument, or with a second one calls there. */
#include <string.h>

#include "bench.h"

enum { BYTES = 1 << 20, TRIPS = 1000, BLOCKS = 64, PORT = 7700 };

static char local[BYTES];

#ifdef PEER
#include <arpa/inet.h>
#include <netinet/tcp.h>
#include <unistd.h>

static int connection;

static void put(size_t bytes) {
  if (send(connection, local, bytes, 0) != (ssize_t)bytes) abort();
}
static void receive(size_t bytes) {
  if (recv(connection, local, bytes, MSG_WAITALL) != (ssize_t)bytes) abort();
}
static void get(size_t bytes) {
  put(bytes);
  receive(bytes);
}
static void echo(size_t bytes) {
  receive(bytes);
  put(bytes);
}
static void complete(void) { receive(1); }
static void confirm(void) { put(1); }

int main(int count, char** arguments) {
  const struct sockaddr_in address = {AF_INET, htons(PORT), {inet_addr(arguments[1])}, {0}};
  const int yes = 1;
  connection = socket(AF_INET, SOCK_STREAM, 0);
  setsockopt(connection, SOL_SOCKET, SO_REUSEADDR, &yes, sizeof yes);
  setsockopt(connection, IPPROTO_TCP, TCP_NODELAY, &yes, sizeof yes);
  if (count == 2) {
    if (bind(connection, (const struct sockaddr*)&address, sizeof address) != 0 || listen(connection, 1) != 0)
      abort();
    connection = accept(connection, NULL, NULL);
    measure(NULL, echo, 8, TRIPS, NULL);
    measure(NULL, receive, BYTES, BLOCKS, confirm);
  } else {
    while (connect(connection, (const struct sockaddr*)&address, sizeof address) != 0) usleep(1000);
    measure("get", get, 8, TRIPS, NULL);
    measure("put", put, BYTES, BLOCKS, complete);
  }
  return EXIT_SUCCESS;
}

#else
static dmapp_jobinfo_t job;
static char* remote;

static void get(size_t bytes) { check(dmapp_get(local, remote, &job.sheap_seg, 1, bytes, DMAPP_BYTE)); }
static void put(size_t bytes) { check(dmapp_put(remote, &job.sheap_seg, 1, remote, bytes, DMAPP_BYTE)); }
static void put_nbi(size_t bytes) {
  check(dmapp_put_nbi(remote, &job.sheap_seg, 1, remote, bytes, DMAPP_BYTE));
}
static void put_private(size_t bytes) {
  check(dmapp_put_nbi(remote, &job.sheap_seg, 1, local, bytes, DMAPP_BYTE));
}
static void complete(void) { check(dmapp_gsync_wait()); }

int main(void) {
  job = start_dmapp();
  remote = dmapp_sheap_malloc(BYTES);
  memset(remote, 1, BYTES);
  memset(local, 1, BYTES);
  check(PMI_Barrier());
  if (job.pe == 0) {
    measure("get", get, 8, TRIPS, NULL);
    measure("put", put_nbi, BYTES, BLOCKS, complete);
    measure("blocking", put, BYTES, BLOCKS, NULL);
    measure("private", put_private, BYTES, BLOCKS, complete);
  }
  return dmapp_finalize();
}
#endif
