// PE 1 misbehaves in the way that the arguments name, while PE 0 puts to it.
#include <dmapp.h>
#include <fcntl.h>
#include <pmi.h>
#include <unistd.h>

#include <cstdio>
#include <fstream>
#include <random>
#include <string>

#include "started.h"

namespace {

dmapp_jobinfo_t job;
long* in_heap;
long in_data;

// The first of the mappings with that name and those permissions, up to 1 MiB of it. Seed 0 writes zeros.
void scribble(const std::string& name, const std::string& permissions, unsigned seed) {
  std::ifstream maps("/proc/self/maps");
  std::mt19937 random(seed);
  for (std::string line; std::getline(maps, line);) {
    if (line.find("gnisim-" + name) == std::string::npos || line.find(permissions) == std::string::npos)
      continue;
    const uint64_t start = std::stoull(line, nullptr, 16);
    const uint64_t end = std::stoull(line.substr(line.find('-') + 1), nullptr, 16);
    for (uint64_t at = start; at < std::min(end, start + (1 << 20)); ++at)
      *reinterpret_cast<volatile uint8_t*>(at) = seed != 0 ? random() : 0;
    return;
  }
}

bool can_put(long* word, dmapp_seg_desc_t* segment) {
  long value = 7;
  return dmapp_put(word, segment, 1 - job.pe, &value, 1, DMAPP_QW) == DMAPP_RC_SUCCESS;
}

void await_file(const char* name) {
  while (access(name, F_OK) != 0) usleep(1000);
}

void make_file(const std::string& name) { std::ofstream{name}; }

// Its memory must be out of reach from then on, though its process id or its socket lives on.
void leave(const std::string& how) {
  if (job.pe == 0) {
    while (can_put(in_heap, &job.sheap_seg) || can_put(&in_data, &job.data_seg)) usleep(100);
    std::puts("out of reach");
    return make_file("done");
  }
  if (how == "exec") execlp("sh", "sh", "-c", "until [ -e done ]; do sleep 0.01; done", nullptr);
  if (how == "fork" && fork() == 0) await_file("done");
  _exit(0);
}

}  // namespace

int main(int count, char** arguments) {
  const std::string how = count > 1 ? arguments[1] : "";
  if (dmapp_init(nullptr, nullptr) != DMAPP_RC_SUCCESS || dmapp_get_jobinfo(&job) != DMAPP_RC_SUCCESS)
    return 2;
  in_heap = static_cast<long*>(dmapp_sheap_malloc(sizeof *in_heap));
  PMI_Barrier();
  if (how == "scribble") {
    if (job.pe == 1) scribble(arguments[2], arguments[3], std::stoul(arguments[4]));
    for (;; PMI_Barrier()) can_put(in_heap, &job.sheap_seg);
  } else if (how == "no-files") {
    while (open("/dev/null", O_RDONLY) >= 0) continue;
    if (!can_put(in_heap, &job.sheap_seg) || PMI_Barrier() != PMI_SUCCESS || *in_heap != 7) return 3;
  } else if (how == "on-cue") {
    can_put(in_heap, &job.sheap_seg);
    mark_started(job.pe);
    await_file("go");
    if (can_put(in_heap, &job.sheap_seg)) make_file("put" + std::to_string(job.pe));
  } else {
    leave(how);
    return 0;
  }
  return dmapp_finalize();
}
