cmake_minimum_required(VERSION 3.19)
project(mailbox C)
option(MENDED "Leave the race out" OFF)

find_package(gnisim 0.2 REQUIRED)

add_executable(mailbox mailbox.c)
target_link_libraries(mailbox PRIVATE gnisim::dmapp)
target_compile_definitions(mailbox PRIVATE MENDED=$<BOOL:${MENDED}>)
gnisim_instrument(mailbox)

enable_testing()
gnisim_add_test(NAME mailbox PES 2 CHECK EXPLORE SWEEP)
