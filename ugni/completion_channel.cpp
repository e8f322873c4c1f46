// Completion channels: a pipe into which the daemon writes the id of each armed queue that gets an event.
#include <fcntl.h>

#include "nic_sim/host/kept_fd.hpp"
#include "nic_sim/host/pipe.hpp"
#include "ugni/completion_queue.hpp"

using namespace gnisim;
using namespace gnisim::ugni;

struct gni_comp_chan : Handle<Tag::comp_chan> {
  gni_nic* nic = nullptr;
  KeptFd read_end;
  KeptFd write_end;
  std::mutex mutex;
  std::map<QueueId, gni_cq*> queues;

  // Gives the queue, or null if it has since been destroyed or moved to another channel.
  gni_cq* find(QueueId id) {
    const std::lock_guard lock(mutex);
    const auto found = queues.find(id);
    const bool attached = found != queues.end() && is_live(found->second) && found->second->id == id &&
                          found->second->channel == this;
    return attached ? found->second : nullptr;
  }
};

gni_return_t GNI_CompChanCreate(gni_nic_handle_t nic_hndl, gni_comp_chan_handle_t* chan_hndl) {
  GNISIM_MAY_REFUSE();
  GNISIM_REQUIRE_HANDLE(nic_hndl);
  GNISIM_REQUIRE(chan_hndl);
  return guarded(__func__, [&] {
    auto channel = Pool<gni_comp_chan>::create();
    channel->nic = nic_hndl;
    const StandardFdPlugs plugs;
    Pipe pipe = make_pipe();
    channel->read_end = KeptFd::in_place(std::move(pipe.read_end));
    channel->write_end = KeptFd(std::move(pipe.write_end));
    *chan_hndl = nic_hndl->keep(std::move(channel));
  });
}

gni_return_t GNI_CompChanDestroy(gni_comp_chan_handle_t chan_hndl) {
  GNISIM_MAY_REFUSE();
  GNISIM_REQUIRE_HANDLE(chan_hndl);
  return guarded(__func__, [&] {
    for (const auto& attached : chan_hndl->queues) {
      if (gni_cq* queue = chan_hndl->find(attached.first)) queue->channel = nullptr;
    }
    chan_hndl->nic->destroy(chan_hndl);
  });
}

gni_return_t GNI_CompChanFd(gni_comp_chan_handle_t chan_hndl, int* comp_chan_fd) {
  GNISIM_MAY_REFUSE();
  GNISIM_REQUIRE_HANDLE(chan_hndl);
  GNISIM_REQUIRE(comp_chan_fd);
  *comp_chan_fd = chan_hndl->read_end.get();
  return GNI_RC_SUCCESS;
}

gni_return_t GNI_CompChanGetEvent(gni_comp_chan_handle_t chan_hndl, gni_cq_handle_t* cq_hndl) {
  GNISIM_MAY_REFUSE();
  GNISIM_REQUIRE_HANDLE(chan_hndl);
  GNISIM_REQUIRE(cq_hndl);
  for (QueueId id{}; TEMP_FAILURE_RETRY(read(chan_hndl->read_end.get(), &id, sizeof id)) == sizeof id;) {
    if (gni_cq* queue = chan_hndl->find(id)) {
      *cq_hndl = queue;
      return GNI_RC_SUCCESS;
    }
  }
  return errno == EAGAIN ? GNI_RC_NOT_DONE
                         : reject(__func__, GNI_RC_INVALID_PARAM, "the channel's descriptor has been closed");
}

gni_return_t GNI_CqAttachCompChan(gni_cq_handle_t cq_hndl, gni_comp_chan_handle_t chan_hndl) {
  GNISIM_MAY_REFUSE();
  GNISIM_REQUIRE_HANDLE(cq_hndl);
  GNISIM_REQUIRE_HANDLE(chan_hndl);
  return guarded(__func__, [&] {
    cq_hndl->port->ask(protocol::AttachCompletionChannel{cq_hndl->id}, chan_hndl->write_end.get());
    const std::lock_guard lock(chan_hndl->mutex);
    chan_hndl->queues[cq_hndl->id] = cq_hndl;
    cq_hndl->channel = chan_hndl;
    cq_hndl->may_be_watched = true;
  });
}

gni_return_t GNI_CqArmCompChan(gni_cq_handle_t* cq_hndls, uint32_t num_cqs) {
  GNISIM_MAY_REFUSE();
  GNISIM_REQUIRE(cq_hndls);
  const std::span queues(cq_hndls, num_cqs);
  for (const gni_cq* queue : queues) {
    GNISIM_REQUIRE_HANDLE(queue);
    if (queue->channel == nullptr)
      return reject(__func__, GNI_RC_INVALID_PARAM,
                    "a queue has no channel; call GNI_CqAttachCompChan first");
  }
  for (const gni_cq* queue : queues) queue->ring.watch(QueueHeader::channel);
  return GNI_RC_SUCCESS;
}
