collector_sources += files(
  'connection.c',
  'contents.c',
  'cover.c',
  'data_operations.c',
  'devices.c',
  'memory.c',
  'names.c',
  'targets.c',
  'waste.c',
)

# Only CUPTI's headers are used here. The library is loaded when a CUDA device appears.
fs = import('fs')
cupti = declare_dependency()
toolkit = get_option('cuda')
cupti_home = ''
foreach home : [toolkit, toolkit / 'extras/CUPTI']
  if not get_option('cupti').disabled() and fs.is_file(home / 'include/cupti.h')
    cupti_home = home
  endif
endforeach
if cupti_home == ''
  if get_option('cupti').enabled() or (get_option('cupti').auto() and toolkit != '/usr/local/cuda')
    error('-Dcuda=@0@ has neither include/cupti.h nor extras/CUPTI'.format(toolkit))
  endif
  collector_sources += files('no_cupti.c')
else
  cupti_folder = fs.is_dir(cupti_home / 'lib64') ? cupti_home / 'lib64' : cupti_home / 'lib'
  cupti = declare_dependency(
    compile_args: [
      '-idirafter' + (cupti_home / 'include'),
      '-idirafter' + (toolkit / 'include'),
      '-DCUPTI_FOLDER="@0@"'.format(cupti_folder),
    ],
  )
  collector_sources += files('activities.c', 'cupti.c')
endif
summary('CUPTI', cupti_home == '' ? 'not found' : cupti_home)
