collector_sources = files(
  'call_paths.c',
  'call_site.c',
  'constructs.c',
  'control.c',
  'locks.c',
  'regions.c',
  'task_data.c',
  'tasks.c',
)

subdir('offload')

# Neither is linked: the library loads them when they are asked for.
papi = dependency('papi', required: get_option('papi'))
libunwind = dependency('libunwind', required: get_option('libunwind'))
loaded_arguments = libunwind.found() ? ['-DLIBUNWIND_NAME="libunwind.so.8"'] : []
if papi.found()
  collector_sources += files('counters/counters.c', 'counters/names.c', 'counters/papi_library.c')
  loaded_arguments += [
    '-DPAPI_FOLDER="@0@"'.format(papi.get_variable('libdir')),
    '-idirafter' + papi.get_variable('includedir'),
  ]
else
  collector_sources += files('counters/no_papi.c')
endif
