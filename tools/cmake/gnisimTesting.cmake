# CTest tests that run under gnisim, and targets whose own loads and stores the checker sees.

# gnisim_add_test(NAME name PES count [COMMAND program argument...] [CHECK] [EXPLORE] [SWEEP]
#                 [OPTIONS option...] [EXPLORE_OPTIONS option...] [SWEEP_OPTIONS option...]
#                 [WORKING_DIRECTORY folder] [PROPERTIES name value...])
function(gnisim_add_test)
  cmake_parse_arguments(PARSE_ARGV 0 test "CHECK;EXPLORE;SWEEP" "NAME;PES;WORKING_DIRECTORY"
    "COMMAND;OPTIONS;EXPLORE_OPTIONS;SWEEP_OPTIONS;PROPERTIES")
  if(DEFINED test_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "gnisim_add_test does not know '${test_UNPARSED_ARGUMENTS}'; a program and its arguments follow COMMAND")
  elseif(NOT DEFINED test_NAME OR NOT test_PES MATCHES "^[1-9][0-9]*$")
    message(FATAL_ERROR "gnisim_add_test needs a NAME, and a number of PES")
  elseif(NOT DEFINED test_COMMAND AND NOT TARGET "${test_NAME}")
    message(FATAL_ERROR "gnisim_add_test needs a COMMAND, since no target is named '${test_NAME}'")
  elseif(NOT DEFINED test_COMMAND)
    set(test_COMMAND "${test_NAME}")
  endif()
  # A target may be defined after its test. Brackets keep each word as it is, an empty one or a list too.
  list(GET test_COMMAND 0 program)
  if(program MATCHES "^[A-Za-z0-9_.:+-]+$")
    set(is_target "$<TARGET_EXISTS:${program}>")
    set(program "$<${is_target}:$<TARGET_FILE:${program}>>$<$<NOT:${is_target}>:${program}>")
  endif()
  set(command "")
  foreach(word IN LISTS test_COMMAND)
    if(command STREQUAL "")
      set(word "${program}")
    endif()
    string(APPEND command " [==[${word}]==]")
  endforeach()
  if(NOT DEFINED test_WORKING_DIRECTORY)
    set(test_WORKING_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}")
  endif()

  # Tests of different folders may share a name.
  file(RELATIVE_PATH folder "${CMAKE_BINARY_DIR}" "${CMAKE_CURRENT_BINARY_DIR}")
  string(REGEX REPLACE "[^A-Za-z0-9_.+-]" "_" stem "${test_NAME}")
  get_filename_component(results "${CMAKE_BINARY_DIR}/gnisim-results/${folder}" ABSOLUTE)
  file(MAKE_DIRECTORY "${results}")
  set(run_words run)
  set(check_words run --findings "${results}/${stem}.sarif")
  set(explore_words explore --save "${results}/${stem}.toml")
  set(sweep_words sweep --junit "${results}/${stem}.xml" --save "${results}/${stem}-sweep.toml")

  set(modes "")
  foreach(mode CHECK EXPLORE SWEEP)
    if(test_${mode})
      list(APPEND modes ${mode})
    endif()
  endforeach()
  list(LENGTH modes mode_count)
  if(mode_count EQUAL 0)
    set(modes RUN)
  endif()
  foreach(MODE IN LISTS modes)
    string(TOLOWER ${MODE} mode)
    set(name "${test_NAME}")
    if(mode_count GREATER 1)
      string(APPEND name .${mode})
    endif()
    cmake_language(EVAL CODE "
      add_test(NAME \"\${name}\" WORKING_DIRECTORY \"\${test_WORKING_DIRECTORY}\"
        COMMAND gnisim::command \${${mode}_words} -n ${test_PES} \${test_OPTIONS} \${test_${MODE}_OPTIONS} -- ${command})")
    set_tests_properties("${name}" PROPERTIES LABELS "gnisim;${mode}" ${test_PROPERTIES})
  endforeach()
endfunction()

# gnisim_instrument(target...) builds them as gnisim cc -fsanitize=rma would, with the project's own compilers.
function(gnisim_instrument)
  get_target_property(gnisim gnisim::command IMPORTED_LOCATION)
  foreach(target IN LISTS ARGN)
    set_target_properties(${target} PROPERTIES
      C_COMPILER_LAUNCHER "${gnisim};instrument"
      CXX_COMPILER_LAUNCHER "${gnisim};instrument"
      Fortran_COMPILER_LAUNCHER "${gnisim};instrument;--fortran")
    target_compile_options(${target} PRIVATE -g)
    get_target_property(type ${target} TYPE)
    if(type MATCHES "EXECUTABLE|SHARED_LIBRARY|MODULE_LIBRARY")
      set_target_properties(${target} PROPERTIES RULE_LAUNCH_LINK "\"${gnisim}\" instrument")
    endif()
  endforeach()
endfunction()
