# libgcdump_gc.so, the recorder.
