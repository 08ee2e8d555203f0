project(
  'ompscope',
  'c',
  version: '0.3.0',
  meson_version: '>= 1.0',
  default_options: ['c_std=gnu11', 'buildtype=debugoptimized', 'warning_level=3'],
)

compiler = meson.get_compiler('c')
add_project_arguments(
  '-D_GNU_SOURCE',
  '-Wshadow',
  '-Wconversion',
  # Wide loads of fields that were just stored one by one stall the replay.
  '-fno-tree-slp-vectorize',
  # Otherwise x86 prefetches only to read, and the join's queues stall between distant cores.
  compiler.get_supported_arguments('-mprfchw'),
  '-DOMPSCOPE_VERSION="@0@"'.format(meson.project_version()),
  language: 'c',
)

# omp-tools.h comes with LLVM's OpenMP runtime, among clang's own headers. libomp is close by.
clang = find_program('clang-19', 'clang', required: false)
libomp_dirs = []
if clang.found()
  clang_files = run_command(clang, '-print-resource-dir', check: true).stdout().strip()
  libomp_dirs += run_command('realpath', clang_files / '../..', check: true).stdout().strip()
endif
ompt = declare_dependency()
if not compiler.has_header('omp-tools.h')
  if not clang.found()
    error('omp-tools.h is missing: install clang and libomp (Debian: clang-19 libomp-19-dev)')
  endif
  ompt = declare_dependency(compile_args: ['-idirafter', clang_files / 'include'])
  compiler.has_header('omp-tools.h', dependencies: ompt, required: true)
endif

glib = dependency('glib-2.0', version: '>= 2.68', include_type: 'system')
jansson = dependency('jansson')
otf2 = dependency('otf2', version: '>= 3.0', include_type: 'system')
threads = dependency('threads')
xxhash = dependency('libxxhash', version: '>= 0.8').partial_dependency(compile_args: true)
includes = include_directories('include', 'src', 'collectors', 'writers')

subdir('src')
subdir('collectors')
subdir('writers')

# The library and the command find each other wherever the prefix has been moved.
bindir = get_option('prefix') / get_option('bindir')
libdir = get_option('prefix') / get_option('libdir')
relative = ['realpath', '--canonicalize-missing', '--no-symlinks', '--relative-to']
bindir_from_libdir = run_command(relative, libdir, bindir, check: true).stdout().strip()
libdir_from_bindir = run_command(relative, bindir, libdir, check: true).stdout().strip()

# Needs libc alone, and stays loaded when the runtime closes it.
tool = shared_library(
  'tool',
  shared_sources + tool_sources + collector_sources,
  include_directories: includes,
  c_args: [
    '-DBINDIR_FROM_LIBDIR="@0@"'.format(bindir_from_libdir),
    loaded_arguments,
  ],
  link_args: ['-static-libgcc', '-Wl,-z,nodelete', '-Wl,-z,now', '-Wl,--exclude-libs,ALL'],
  dependencies: [ompt, threads, xxhash, cupti],
  gnu_symbol_visibility: 'hidden',
  install: true,
)

# What `ompscope run` adds to a program. Kept out of libdir itself, where ldconfig would take them
# for libgomp and libomp.
in_programs = {
  'include_directories': includes,
  'override_options': ['b_sanitize=none', 'b_lto=false', 'optimization=2'],
  'install': true,
  'install_dir': get_option('libdir') / 'ompscope',
}
added_libraries = [
  shared_module(
    'gomp-stand-in',
    stand_in_sources,
    name_prefix: '',
    link_args: [
      '-Wl,-soname,libgomp.so.1',
      '-Wl,--version-script=' + stand_in_versions,
      '-Wl,-z,nodelete', # libomp points into it
    ],
    link_depends: stand_in_versions,
    dependencies: [compiler.find_library('omp', dirs: libomp_dirs), compiler.find_library('m')],
    install_rpath: ':'.join(libomp_dirs),
    gnu_symbol_visibility: 'hidden',
    kwargs: in_programs,
  ),
  shared_module(
    'loader-audit',
    audit_sources,
    name_prefix: '',
    c_args: '-DGOMP_STAND_IN="gomp-stand-in.so"',
    gnu_symbol_visibility: 'hidden',
    kwargs: in_programs,
  ),
  shared_library(
    'ompscope-offload',
    'collectors/offload/preload.c',
    gnu_symbol_visibility: 'hidden',
    kwargs: in_programs,
  ),
  shared_module(
    'ompscope-connect',
    'collectors/offload/connect.c',
    link_args: '-Wl,-soname,libomp.so',
    kwargs: in_programs,
  ),
]

report_dependencies = [glib, jansson, otf2, threads, xxhash, symbols_dependencies]
report = static_library(
  'report',
  shared_sources + report_sources + symbols_sources + writer_sources,
  include_directories: includes,
  dependencies: report_dependencies,
  pic: false,
)

command = executable(
  'ompscope',
  command_sources,
  include_directories: includes,
  c_args: '-DLIBDIR_FROM_BINDIR="@0@"'.format(libdir_from_bindir),
  link_with: report,
  dependencies: [report_dependencies, cupti],
  install: true,
)

install_subdir('share/examples', install_dir: get_option('datadir') / 'ompscope')
install_headers('include/ompscope.h', 'include/ompscope.f90')
install_man('share/ompscope.1')

subdir('test')
