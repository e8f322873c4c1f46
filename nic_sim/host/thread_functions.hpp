// libgfortran, libgcc and older releases of libstdc++ refer to these functions weakly, and call them all once
// one of them is linked in. gnisim links some into a static program, so it must bring the rest.
#pragma once

#include <pthread.h>
#include <sched.h>

#include <csignal>
#include <tuple>

namespace gnisim {

[[gnu::used]] inline constexpr std::tuple thread_functions{&pthread_cancel,
                                                           &pthread_cond_broadcast,
                                                           &pthread_cond_destroy,
                                                           &pthread_cond_init,
                                                           &pthread_cond_signal,
                                                           &pthread_cond_timedwait,
                                                           &pthread_cond_wait,
                                                           &pthread_create,
                                                           &pthread_detach,
                                                           &pthread_equal,
                                                           &pthread_getspecific,
                                                           &pthread_join,
                                                           &pthread_key_create,
                                                           &pthread_key_delete,
                                                           &pthread_mutex_destroy,
                                                           &pthread_mutex_init,
                                                           &pthread_mutex_lock,
                                                           &pthread_mutex_timedlock,
                                                           &pthread_mutex_trylock,
                                                           &pthread_mutex_unlock,
                                                           &pthread_mutexattr_destroy,
                                                           &pthread_mutexattr_init,
                                                           &pthread_mutexattr_settype,
                                                           &pthread_once,
                                                           &pthread_rwlock_destroy,
                                                           &pthread_rwlock_init,
                                                           &pthread_rwlock_rdlock,
                                                           &pthread_rwlock_tryrdlock,
                                                           &pthread_rwlock_trywrlock,
                                                           &pthread_rwlock_unlock,
                                                           &pthread_rwlock_wrlock,
                                                           &pthread_self,
                                                           &pthread_setspecific,
                                                           &pthread_sigmask,
                                                           &sched_yield};

}  // namespace gnisim
