collector_sources = files(
  'call_site.c',
  'constructs.c',
  'locks.c',
  'regions.c',
  'task_data.c',
  'tasks.c',
)

subdir('offload')
