// What a process learns of its job from the processes above it.
#pragma once

#include <sys/types.h>

namespace gnisim::port {

// If the environment says nothing of a job, as after `env -i`, gives it back what the launcher had set.
void restore_job_settings();
// Whether the parent is another launcher, although the environment names no rank.
bool has_lost_its_rank();
bool is_child_of_other_launcher();

// The nearest ancestor that is not itself a rank.
pid_t launcher_of_rank(const char* rank_variable);

// Yama admits the process that is named, and its descendants. So naming the launcher lets the other PEs reach
// this one's private memory, and lets a daemon of the job's own take its stacks. Without a launcher, `daemon`
// is named unless it is 0.
void admit_launcher(pid_t daemon);
// Goes back to that, after a debugger or another daemon has been let in. A signal handler may call it.
void admit_launcher_again();

}  // namespace gnisim::port
