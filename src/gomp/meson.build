stand_in_sources = files(
  '../capture/say.c',
  '../support/imports.c',
  'aborts.c',
  'differences.c',
  'environment.c',
  'fp_modes.c',
  'loops.c',
  'nest_locks.c',
  'singles.c',
  'stand_in.c',
  'tasks.c',
)
stand_in_versions = meson.current_source_dir() / 'stand_in.map'

audit_sources = files(
  '../capture/say.c',
  '../record/files.c',
  '../record/launcher.c',
  '../support/imports.c',
  'audit.c',
  'needs.c',
  'static_tls.c',
)
