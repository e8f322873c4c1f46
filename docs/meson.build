# The manual's pages are the man pages too.
make_man_page = find_program('../tools/scripts/make-man-page')
lowdown = find_program('lowdown', native: true, required: false)
if lowdown.found()
  foreach page : [
    ['commands', 'gnisim', '1', 'run one-sided programs on a simulated Gemini or Aries network'],
    ['faults', 'gnisim-faults', '7', 'rules, limits and scenarios'],
    ['sweep', 'gnisim-sweep', '7', 'trying every error path'],
    ['cookbook', 'gnisim-cookbook', '7', 'the common failures on demand'],
    ['debugging', 'gnisim-debugging', '7', 'the checker, chaos, hangs and traces'],
    ['findings', 'gnisim-findings', '7', 'what the checker reports, and suppressions'],
    ['simulation', 'gnisim-simulation', '7', 'one seed, one run'],
    ['timing', 'gnisim-timing', '7', 'the model of the chips'],
    ['tuning', 'gnisim-tuning', '7', 'from a report to a mended bottleneck'],
    ['porting', 'gnisim-porting', '7', 'compiler drivers, MPI and the companion libraries'],
    ['hosts', 'gnisim-hosts', '7', 'jobs on several hosts'],
    ['limits', 'gnisim-limits', '7', 'sizes, and what is not modelled'],
    ['dmapp', 'gnisim-dmapp', '7', 'the calls of DMAPP'],
    ['shmem', 'gnisim-shmem', '7', 'OpenSHMEM and Cray SHMEM'],
    ['gaspi', 'gnisim-gaspi', '7', 'GASPI, and testing recovery code'],
    ['bgml', 'gnisim-bgml', '7', 'the message layer of Blue Gene/L'],
    ['ci', 'gnisim-ci', '7', 'CMake, CTest and a CI job'],
    ['ugni', 'gnisim-ugni', '7', 'the calls of uGNI'],
  ]
    custom_target(
      input: page[0] + '.md',
      output: page[1] + '.' + page[2],
      command: [make_man_page, '@INPUT@', page[1], page[2], page[3]],
      capture: true,
      install: true,
      install_dir: get_option('mandir') / 'man' + page[2],
    )
  endforeach
  install_symlink('aprun.1', pointing_to: 'gnisim.1', install_dir: get_option('mandir') / 'man1')
endif
install_subdir('.', install_dir: get_option('datadir') / 'doc' / 'gnisim', strip_directory: true, exclude_files: ['meson.build', 'examples/meson.build'])
