/* Prints what a Cray's program finds out of its node. Each PE also reaches itself over ipogif0, by its name.
 */
#include <arpa/inet.h>
#include <assert.h>
#include <fcntl.h>
#include <ifaddrs.h>
#include <net/if.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>
#ifdef WITH_MPI
#include <mpi.h>
#endif
#ifndef WITHOUT_NAMES
#include <netdb.h>
#endif

static void print_word_of(const char* path) {
  char word[64] = "";
  FILE* file = fopen(path, "r");
  assert(file != NULL && fscanf(file, "%63s", word) == 1);
  printf("%s ", word);
  fclose(file);
}

static void check_own_name(struct in_addr address) {
  char name[64];
  struct ifaddrs* interfaces = NULL;
  assert(gethostname(name, sizeof name) == 0 && getifaddrs(&interfaces) == 0);
  printf("%s %s ", name, interfaces->ifa_name);
  assert(((struct sockaddr_in*)interfaces->ifa_addr)->sin_addr.s_addr == address.s_addr);
  freeifaddrs(interfaces);
  struct ifreq rows[64];
  struct ifconf list = {sizeof rows, {.ifcu_req = rows}};
  assert(ioctl(socket(AF_INET, SOCK_DGRAM, 0), SIOCGIFCONF, &list) == 0 &&
         list.ifc_len >= 2 * (int)sizeof *rows);
  assert(strcmp(rows[0].ifr_name, "ipogif0") == 0 && strcmp(rows[1].ifr_name, "lo") == 0);
#ifndef WITHOUT_NAMES
  struct addrinfo* found = NULL;
  assert(getaddrinfo(name, "0", &(struct addrinfo){.ai_family = AF_INET}, &found) == 0);
  assert(((struct sockaddr_in*)found->ai_addr)->sin_addr.s_addr == address.s_addr);
  const int listener = socket(AF_INET, SOCK_STREAM, 0);
  assert(bind(listener, found->ai_addr, found->ai_addrlen) == 0 && listen(listener, 1) == 0);
  assert(getsockname(listener, found->ai_addr, &found->ai_addrlen) == 0);
  assert(connect(socket(AF_INET, SOCK_STREAM, 0), found->ai_addr, found->ai_addrlen) == 0);
  freeaddrinfo(found);
#endif
}

int main(void) {
#ifdef WITH_MPI
  MPI_Init(NULL, NULL);
#endif
  char task[64];
  static char line[256];
  setvbuf(stdout, line, _IOFBF, sizeof line);
  snprintf(task, sizeof task, "/proc/self/task/%ld/task_is_app", syscall(SYS_gettid));
  assert(write(open(task, O_WRONLY), "0", 1) == 1 && write(open("/proc/job", O_WRONLY), "hint", 4) == 4);
  const char* paths[] = {"/proc/cray_xt/nid", "/proc/cray_xt/cname", "/proc/job", task};
  for (int index = 0; index < 4; ++index) print_word_of(paths[index]);
  assert(access("/proc/cray_xt/other", F_OK) != 0);

  struct ifreq request = {.ifr_name = "ipogif0"};
  assert(ioctl(socket(AF_INET, SOCK_DGRAM, 0), SIOCGIFADDR, &request) == 0);
  struct sockaddr_in address;
  memcpy(&address, &request.ifr_addr, sizeof address);
#ifdef WITH_MPI
  (void)check_own_name;
  printf("%s\n", inet_ntoa(address.sin_addr));
  return MPI_Finalize();
#else
  check_own_name(address.sin_addr);
  printf("%s\n", inet_ntoa(address.sin_addr));
  return 0;
#endif
}
