/* What a new file takes over from the one that it replaces. Both return 0 or an errno value. */
#pragma once

#include <sys/stat.h>

/* With the access list. The owner and group go along as far as this user may give them. */
int attributes_copy_permissions(int fd, const char *name, const struct stat *old);
/* Tags, ratings and the like. Those of the system go along as far as this user may set them. */
int attributes_copy_extended(int fd, const char *name);
