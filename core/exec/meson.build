core_sources += files(
  'file_sink.c',
  'file_writer.c',
  'flow.c',
  'folder_sink.c',
  'job.c',
  'partitioner.c',
  'sink.c',
)
