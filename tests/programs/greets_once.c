/* Runs a rank behind a PMI that fails it for a second greeting. */
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

int main(int count, char** arguments) {
  int ends[2];
  const char* variable = getenv("PMI_FD");
  if (count < 2 || variable == NULL || socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
    return 1;
  const int launcher = (int)strtol(variable, NULL, 10);
  if (fork() == 0) {
    dup2(ends[0], launcher);
    execv(arguments[1], arguments + 1);
    return 1;
  }
  close(ends[0]);
  struct pollfd watched[2] = {{ends[1], POLLIN, 0}, {launcher, POLLIN, 0}};
  for (int greetings = 0; poll(watched, 2, -1) > 0;) {
    const int from = watched[0].revents != 0 ? 0 : 1;
    char bytes[4096] = {0};
    const ssize_t length = read(watched[from].fd, bytes, sizeof bytes - 1);
    if (from == 0 && strstr(bytes, "cmd=init ") != NULL && ++greetings > 1) return 1;
    if (length <= 0 || write(watched[1 - from].fd, bytes, (size_t)length) != length) break;
  }
  int status = 0;
  return wait(&status) < 0 || status != 0;
}
