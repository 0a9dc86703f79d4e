#include "files/backup.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "files/path.h"

int backup_make(const char *name, char **backup)
{
    int number = EEXIST;
    for (size_t serial = 1; number == EEXIST; serial++) {
        char *second = NULL;
        if ((serial == 1 ? asprintf(&second, "%s~", name)
                         : asprintf(&second, "%s.~%zu~", name, serial)) < 0)
            return ENOMEM;
        number = link(name, second) == 0 ? 0 : errno;
        if (number != 0 && number != EEXIST)
            number = path_rename_if_absent(name, second);
        if (number == 0)
            *backup = second;
        else
            free(second);
    }
    return number;
}

void backup_undo(const char *name, const char *backup)
{
    if (path_rename_if_absent(backup, name) == EEXIST)
        unlink(backup);
}
