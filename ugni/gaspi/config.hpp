// The configuration, which the program may change until GASPI starts.
#pragma once

#include "errors.hpp"

namespace gnisim::gaspi {

inline constexpr gaspi_number_t segments_max = 255;
inline constexpr gaspi_number_t queues_max = 16;
inline constexpr gaspi_number_t passive_bytes_max = 65535;

gaspi_config_t current_config();
// While it is fixed, gaspi_config_set fails.
gaspi_config_t fix_config();
void free_config();

}  // namespace gnisim::gaspi
