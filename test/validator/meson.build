validator = executable(
  'otf2-validate',
  'definitions.c',
  'locks.c',
  'main.c',
  'merge.c',
  'stream.c',
  'tasks.c',
  'teams.c',
  'ties.c',
  'violation.c',
  dependencies: [otf2, glib, jansson],
)
