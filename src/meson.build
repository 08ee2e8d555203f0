# In both the library and the command.
shared_sources = files(
  'record/clock.c',
  'record/files.c',
  'record/process.c',
  'record/ring.c',
  'replay/fold.c',
  'replay/kinds.c',
  'replay/replay.c',
  'replay/table.c',
  'settings/settings.c',
)

tool_sources = files(
  'capture/modules.c',
  'capture/private_rings.c',
  'capture/recorder.c',
  'capture/results_folder.c',
  'capture/say.c',
  'capture/session.c',
  'capture/signal_stack.c',
  'capture/site_log.c',
  'capture/sites.c',
  'capture/store.c',
  'tool/ending.c',
  'tool/parking.c',
  'tool/priorities.c',
  'tool/reporter.c',
  'tool/signals.c',
  'tool/tool.c',
)

report_sources = files(
  'analysis/caveats.c',
  'analysis/constructs.c',
  'analysis/efficiency.c',
  'analysis/lines.c',
  'analysis/profile.c',
  'analysis/run.c',
  'analysis/sums.c',
  'analysis/timebase.c',
  'join/join.c',
  'join/locks.c',
  'join/regions.c',
  'join/replies.c',
  'join/tasks.c',
  'join/teams.c',
  'load/abandoned.c',
  'load/cursor.c',
  'load/recording.c',
  'load/salvage.c',
  'load/site_file.c',
  'support/files.c',
  'support/parallel.c',
  'support/text.c',
)

command_sources = files(
  'command/child.c',
  'command/main.c',
  'command/report.c',
  'command/run.c',
)

subdir('symbols')
