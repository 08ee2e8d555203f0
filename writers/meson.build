writer_sources = files(
  'answers_json.c',
  'page.c',
  'profile_json.c',
  'summary.c',
  'otf2/archive.c',
  'otf2/definitions.c',
  'otf2/events.c',
)
