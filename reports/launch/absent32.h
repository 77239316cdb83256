#ifndef REPORTS_LAUNCH_ABSENT32_H
#define REPORTS_LAUNCH_ABSENT32_H

/* In the run folder: grows by one byte for each 32-bit process that runs unchecked. */
#define FOREIGN_FILE "32-bit"

#endif
