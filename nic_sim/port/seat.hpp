// How a thread asks the daemon for the turn, and waits for it. turns.hpp says when it does.
#pragma once

#include <chrono>

#include "nic_sim/port/port.hpp"

namespace gnisim::port {

// The program's clocks cannot tell shorter waits from the host's own delays.
inline constexpr Duration noticeable_wait = std::chrono::milliseconds(1);

bool is_alone_in_simulated_time();

void ask_for_turn(Seat& seat, Seat::Request request, Clock::time_point until, uint8_t traits);
// Both give false if a signal has cut the wait short.
bool await_grant(bool is_cancellation_point);
// Gives the turn back, and returns with a new one.
bool pass_turn(Seat::Request request, Clock::time_point until = {}, uint8_t traits = 0,
               bool is_cancellation_point = false);

}  // namespace gnisim::port
