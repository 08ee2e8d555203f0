symbols_sources = files(
  'binary.c',
  'code.c',
  'debug_info.c',
  'elf_files.c',
  'images.c',
  'names.c',
  'places.c',
  'ranges.c',
  'runtime_entries.c',
  'sources.c',
  'symbols.c',
  'tail_calls.c',
  'x86_64.c',
)

symbols_dependencies = [
  dependency('glib-2.0'),
  dependency('libdw'),
  dependency('libelf'),
  dependency('zlib'),
  meson.get_compiler('c').find_library('iberty', has_headers: 'libiberty/demangle.h'),
  meson.get_compiler('c').find_library('Zydis', has_headers: 'Zydis/Zydis.h'),
]
