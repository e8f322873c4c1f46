// Finds a thread that spins on plain memory in a simulated run, and gives its turn up for it.
//
// The daemon signals a thread that holds the turn and makes no call. If its registers and its stack are as
// they were at earlier signals, its loop changes nothing, so it makes no difference where it is stopped. It
// then waits inside the handler until something has landed on its node.
#pragma once

namespace gnisim::port {

// False if the program has a handler of its own for the signal.
bool start_sampling_spins();
// Whether the program has a handler that may set the very flag that it waits for.
bool awaits_signals();

}  // namespace gnisim::port
