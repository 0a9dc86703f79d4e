#include "files/place.h"

#include <errno.h>
#include <linux/magic.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "files/inputs/input.h"

enum { MAX_LINKS = 40 };

/* Moves `path` one link on. False for the likes of /dev/fd/1, which stand for an open file. */
static bool follow_link(Path *path)
{
    Path folder;
    path_folder(&folder, path->text);
    struct statfs system;
    if (statfs(folder.text, &system) == 0 && system.f_type == PROC_SUPER_MAGIC)
        return false;
    char text[PATH_MAX];
    ssize_t length = readlink(path->text, text, sizeof text);
    if (length <= 0)
        return false;
    path_truncate(path, text[0] == '/' ? 0 : (size_t)(path_base(path->text) - path->text));
    path_append(path, text, (size_t)length);
    return !path->too_long;
}

static PlaceKind find_kind(Place *place, const char *name)
{
    for (int links = 0; links < MAX_LINKS; links++) {
        if (lstat(name, &place->status) != 0) {
            place->error = errno == ENOENT ? 0 : errno;
            place->status = (struct stat){0};
            return PLACE_VACANT;
        }
        if (!S_ISLNK(place->status.st_mode))
            return S_ISREG(place->status.st_mode) ? PLACE_FILE : PLACE_DIRECT;
        if (!place->is_link)
            path_set(&place->target, name, strlen(name));
        place->is_link = true;
        name = place->target.text;
        if (!follow_link(&place->target))
            break;
    }
    if (stat(name, &place->status) != 0) {
        place->error = errno;
        place->status = (struct stat){0};
    }
    return PLACE_DIRECT;
}

void place_examine(Place *place, const char *name)
{
    place->error = 0;
    place->is_link = false;
    place->kind = is_standard_stream(name) ? PLACE_DIRECT : find_kind(place, name);
    if (is_standard_stream(name) && fstat(STDOUT_FILENO, &place->status) != 0)
        place->status = (struct stat){0};
    if (S_ISDIR(place->status.st_mode))
        place->error = EISDIR;
    if (place->is_link && place->target.too_long)
        place->error = ENAMETOOLONG;
}
