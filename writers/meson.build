writer_sources = files(
  'answers_json.c',
  'chrome.c',
  'csv.c',
  'output_files.c',
  'page.c',
  'profile_json.c',
  'profile_rows.c',
  'scaling.c',
  'summary.c',
  'html/excerpts.c',
  'html/merge.c',
  'html/report.c',
  'html/sketch.c',
  'html/slices.c',
  'otf2/archive.c',
  'otf2/definitions.c',
  'otf2/events.c',
)

writer_sources += custom_target(
  output: 'report_page.h',
  input: files(
    '../share/report/page.html',
    '../share/report/style.css',
    '../share/report/base.js',
    '../share/report/overview.js',
    '../share/report/constructs.js',
    '../share/report/timeline.js',
    '../share/report/main.js',
  ),
  command: [find_program('../share/report/embed'), '@INPUT0@'],
  capture: true,
)
