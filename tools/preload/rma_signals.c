/* A signal handler may have interrupted the allocator or libugni, so its accesses are left out. */
#include <signal.h>

#include "rma_runtime.h"

typedef void (*handler_t)(int, siginfo_t*, void*);

static handler_t _Atomic handlers[NSIG];

/* A handler of one parameter ignores the other two. */
static void run_handler(int number, siginfo_t* info, void* context) {
  const void* outer = gnisim_rma_enter_handler(__builtin_frame_address(0));
  handlers[number](number, info, context);
  gnisim_rma_enter_handler(outer);
}

static bool is_function(sighandler_t handler) {
  return handler != SIG_DFL && handler != SIG_IGN && handler != SIG_ERR && handler != SIG_HOLD;
}

int __real_sigaction(int number, const struct sigaction* action, struct sigaction* former);
int __wrap_sigaction(int number, const struct sigaction* action, struct sigaction* former) {
  if (number <= 0 || number >= NSIG) return __real_sigaction(number, action, former);
  const handler_t earlier = handlers[number];
  struct sigaction own;
  if (action != NULL && is_function(action->sa_handler) && action->sa_sigaction != run_handler) {
    own = *action;
    handlers[number] = own.sa_sigaction;
    own.sa_sigaction = run_handler;
    action = &own;
  }
  const int result = __real_sigaction(number, action, former);
  if (result == 0 && former != NULL && former->sa_sigaction == run_handler) former->sa_sigaction = earlier;
  return result;
}

#define SIGNAL(name, flags)                                                               \
  sighandler_t __wrap_##name(int number, sighandler_t handler) {                          \
    struct sigaction action = {.sa_handler = handler, .sa_flags = (flags)};               \
    return __wrap_sigaction(number, &action, &action) == 0 ? action.sa_handler : SIG_ERR; \
  }

SIGNAL(signal, SA_RESTART)
/* This is what strict C calls. */
SIGNAL(__sysv_signal, SA_RESETHAND | SA_NODEFER)
