symbols_sources = files(
  'binary.c',
  'bodies.c',
  'code.c',
  'debug_info.c',
  'elf_files.c',
  'images.c',
  'names.c',
  'origins.c',
  'places.c',
  'pragmas.c',
  'ranges.c',
  'runtime_entries.c',
  'sources.c',
  'symbols.c',
  'tail_calls.c',
  'x86_64.c',
)

symbols_dependencies = [
  dependency('libdw'),
  dependency('libelf'),
  dependency('zlib'),
  compiler.find_library('iberty', has_headers: 'libiberty/demangle.h'),
  compiler.find_library('Zydis', has_headers: 'Zydis/Zydis.h'),
]
