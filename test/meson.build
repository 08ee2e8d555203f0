subdir('validator')

# test_sanitizers.py builds it, in an instrumented build folder of its own.
if compiler.get_id() == 'clang'
  executable(
    'fuzz-recording-file',
    'fuzz/recording_file.c',
    '../src/command/results/export.c',
    '../src/command/results/job.c',
    '../src/command/results/job_outputs.c',
    '../src/command/results/outputs.c',
    '../src/command/results/report.c',
    '../src/command/results/saved_profile.c',
    include_directories: includes,
    link_args: '-fsanitize=fuzzer',
    link_with: report,
    dependencies: report_dependencies,
    build_by_default: false,
  )
endif

# The distribution's Python has the packages, even where another comes first on the PATH.
python = find_program('/usr/bin/python3', 'python3', required: false)
suites = run_command(
  'find',
  meson.current_source_dir(),
  '-maxdepth', '1',
  '-name', 'test_*.py',
  '-printf', '%f\\n',
  check: true,
).stdout().split()

foreach suite : suites
  name = suite.substring(5, -3)
  test(
    name,
    python.found() ? python : find_program('false'),
    args: [
      '-m', 'pytest', '-q', '-p', 'no:cacheprovider',
      '--junitxml=' + meson.current_build_dir() / name + '.xml',
      meson.current_source_dir() / suite,
    ],
    env: {'TEST_BUILD_DIR': meson.project_build_root(), 'PYTHONDONTWRITEBYTECODE': '1'},
    depends: [tool, added_libraries, command, validator],
    # The tests compare measured times with known ones, so each needs the cores to itself.
    is_parallel: false,
    timeout: 900,
  )
endforeach
