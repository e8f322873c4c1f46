/* libgfortran, libgcc and older releases of libstdc++ refer to these functions weakly, and call them all once
 * one of them is linked in. Our libraries and our stand-ins each link some into a static program, so each
 * must bring the rest. */
#pragma once

#include <pthread.h>
#include <sched.h>
#include <signal.h>

__attribute__((used)) static void* const thread_functions[] = {(void*)pthread_cancel,
                                                               (void*)pthread_cond_broadcast,
                                                               (void*)pthread_cond_destroy,
                                                               (void*)pthread_cond_init,
                                                               (void*)pthread_cond_signal,
                                                               (void*)pthread_cond_timedwait,
                                                               (void*)pthread_cond_wait,
                                                               (void*)pthread_create,
                                                               (void*)pthread_detach,
                                                               (void*)pthread_equal,
                                                               (void*)pthread_getspecific,
                                                               (void*)pthread_join,
                                                               (void*)pthread_key_create,
                                                               (void*)pthread_key_delete,
                                                               (void*)pthread_mutex_destroy,
                                                               (void*)pthread_mutex_init,
                                                               (void*)pthread_mutex_lock,
                                                               (void*)pthread_mutex_timedlock,
                                                               (void*)pthread_mutex_trylock,
                                                               (void*)pthread_mutex_unlock,
                                                               (void*)pthread_mutexattr_destroy,
                                                               (void*)pthread_mutexattr_init,
                                                               (void*)pthread_mutexattr_settype,
                                                               (void*)pthread_once,
                                                               (void*)pthread_rwlock_destroy,
                                                               (void*)pthread_rwlock_init,
                                                               (void*)pthread_rwlock_rdlock,
                                                               (void*)pthread_rwlock_tryrdlock,
                                                               (void*)pthread_rwlock_trywrlock,
                                                               (void*)pthread_rwlock_unlock,
                                                               (void*)pthread_rwlock_wrlock,
                                                               (void*)pthread_self,
                                                               (void*)pthread_setspecific,
                                                               (void*)pthread_sigmask,
                                                               (void*)sched_yield};
