#include "blocking.hpp"

namespace gnisim::gaspi {

std::unique_ptr<BlockingRequests::Pending> BlockingRequests::take_over(const Arguments& arguments) {
  if (!has_timed_out_.load(std::memory_order_relaxed)) return nullptr;
  const std::lock_guard lock(mutex_);
  auto found = timed_out_.extract(arguments);
  has_timed_out_ = !timed_out_.empty();
  return found ? std::move(found.mapped()) : nullptr;
}

gaspi_return_t BlockingRequests::make(const char* call, int rank, gni_post_descriptor_t& descriptor,
                                      Deadline& deadline, uint64_t* fetched) {
  const Arguments arguments{call, rank, descriptor.remote_addr, descriptor.first_operand,
                            descriptor.second_operand};
  std::unique_ptr<Pending> pending = take_over(arguments);
  if (!pending) {
    gni_ep_handle_t endpoint = network_.endpoint_to(rank);
    if (fetched != nullptr) {
      uint64_t word = 0;
      descriptor.local_addr = address_of(&word);
      if (post_to(endpoint, descriptor) == GNI_RC_SUCCESS) {
        *fetched = word;
        return GASPI_SUCCESS;
      }
    }
    pending = std::make_unique<Pending>();
    if (fetched != nullptr) {
      descriptor.local_addr = address_of(&pending->fetched);
      pending->operation = std::make_shared<Operation>(call, descriptor.length, Operation::Kind::blocking);
      require(network_.transport().post(endpoint, descriptor, pending->posts, pending->operation), "post it");
    } else {
      require(network_.transport().post_step(call, endpoint, descriptor, pending->posts), "post it");
    }
  }
  const auto is_over = [&] { return pending->posts.is_finished(); };
  const auto keep = [&] {
    const std::lock_guard lock(mutex_);
    timed_out_.emplace(arguments, std::move(pending));
    has_timed_out_ = true;
  };
  try {
    if (!is_over() && !network_.wait({"an answer of", rank}, deadline, is_over)) return keep(), GASPI_TIMEOUT;
  } catch (const Rejection&) {
    keep();
    throw;
  }
  if (pending->posts.failed) return GASPI_ERROR;
  if (fetched != nullptr) *fetched = pending->fetched;
  return GASPI_SUCCESS;
}

}  // namespace gnisim::gaspi
