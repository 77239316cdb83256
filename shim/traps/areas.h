/* Each protected range can split two memory areas off its neighbours, and the kernel gives a process only
 * vm.max_map_count of them. Any thread or signal handler may call all of this. */
#ifndef SHIM_TRAPS_AREAS_H
#define SHIM_TRAPS_AREAS_H

#include <stdbool.h>
#include <stddef.h>

/* About how many more glsan may take. It keeps to an eighth of the limit, and takes none once the process has
 * three quarters. Now and then a call counts them, at a cost that is small for each call or change since. */
size_t host_spare_areas(void);
/* Call for each change of protection. */
void areas_count_change(bool opens);
void areas_after_fork(void);

#endif
