#include "files/attributes.h"

#include <errno.h>
#include <linux/limits.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/xattr.h>
#include <unistd.h>

static int copy_access_list(int fd, const char *name)
{
    static const char attribute[] = "system.posix_acl_access";
    char list[4096];
    ssize_t size = getxattr(name, attribute, list, sizeof list);
    if (size > 0)
        return fsetxattr(fd, attribute, list, (size_t)size, 0) == 0 ? 0 : errno;
    if (errno == ENODATA)
        fremovexattr(fd, attribute); /* the folder may have handed one down */
    return 0;
}

int attributes_copy_permissions(int fd, const char *name, const struct stat *old)
{
    mode_t mode = old->st_mode & 07777;
    if (fchown(fd, old->st_uid, old->st_gid) != 0) {
        mode &= ~(mode_t)(S_ISUID | S_ISGID);
        if (fchown(fd, (uid_t)-1, old->st_gid) != 0)
            mode &= ~(mode_t)S_IRWXG | (mode & S_IRWXO) << 3; /* another group gains nothing */
    }
    int number = copy_access_list(fd, name);
    /* FAT and its kin have no permissions to keep. */
    if (number == 0 && fchmod(fd, mode) != 0 && errno != EPERM && errno != EOPNOTSUPP)
        number = errno;
    return number;
}

/* The access list is a permission, and the other two vouch for the old bytes. */
static bool stays_behind(const char *attribute)
{
    return strcmp(attribute, "system.posix_acl_access") == 0 ||
           strcmp(attribute, "security.ima") == 0 || strcmp(attribute, "security.evm") == 0;
}

int attributes_copy_extended(int fd, const char *name)
{
    if (listxattr(name, NULL, 0) <= 0)
        return 0;
    char *list = malloc(XATTR_LIST_MAX + XATTR_SIZE_MAX);
    if (!list)
        return ENOMEM;
    char *value = list + XATTR_LIST_MAX;
    ssize_t length = listxattr(name, list, XATTR_LIST_MAX);
    int number = length < 0 ? errno : 0;
    for (ssize_t at = 0; number == 0 && at < length; at += (ssize_t)strlen(list + at) + 1) {
        const char *attribute = list + at;
        ssize_t size =
            stays_behind(attribute) ? -1 : getxattr(name, attribute, value, XATTR_SIZE_MAX);
        if (size >= 0 && fsetxattr(fd, attribute, value, (size_t)size, 0) != 0 &&
            strncmp(attribute, "user.", strlen("user.")) == 0)
            number = errno;
    }
    free(list);
    return number;
}
