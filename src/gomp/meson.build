stand_in_sources = files(
  '../capture/say.c',
  'aborts.c',
  'differences.c',
  'lent.c',
  'loops.c',
  'nest_locks.c',
  'stand_in.c',
  'tasks.c',
)
stand_in_versions = meson.current_source_dir() / 'stand_in.map'

audit_sources = files(
  '../capture/say.c',
  '../record/files.c',
  '../record/launcher.c',
  'audit.c',
  'lent.c',
  'needs.c',
  'static_tls.c',
)
