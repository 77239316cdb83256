/* Source files that debug information names. Results are cached and live until sources_clear. */
#ifndef REPORTS_SYMBOLS_SOURCES_H
#define REPORTS_SYMBOLS_SOURCES_H

/* The working folder, without symbolic links; "/" if it is gone. */
const char *sources_folder(void);

/* How reports spell `path`, which is relative to `build_folder` (may be NULL) unless it is absolute:
 * relative to the working folder when it lies below it. */
const char *source_name(const char *build_folder, const char *path);

/* Line `number`, counted from 1, of a name from source_name; NULL where the file or line is missing. */
const char *source_line(const char *name, unsigned number);

void sources_clear(void);

#endif
