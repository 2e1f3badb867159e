core_sources += files(
  'file_sink.c',
  'file_writer.c',
  'flow.c',
  'folder_sink.c',
  'job.c',
  'partitioner.c',
  'row_spool.c',
  'sink.c',
)
