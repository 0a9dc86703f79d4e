#include "files/path.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

void path_truncate(Path *path, size_t length)
{
    path->length = length;
    path->too_long = false;
    path->text[length] = '\0';
}

void path_set(Path *path, const char *text, size_t length)
{
    path_truncate(path, 0);
    path_append(path, text, length);
}

void path_append(Path *path, const char *text, size_t length)
{
    if (path->too_long || length >= sizeof path->text - path->length) {
        path->too_long = true;
        return;
    }
    memcpy(path->text + path->length, text, length);
    path_truncate(path, path->length + length);
}

void path_join(Path *path, const char *name, size_t length)
{
    if (path->length > 0 && path->text[path->length - 1] != '/')
        path_append(path, "/", 1);
    path_append(path, name, length);
}

const char *path_base(const char *name)
{
    const char *slash = strrchr(name, '/');
    return slash ? slash + 1 : name;
}

const char *path_suffix(const char *name)
{
    const char *base = path_base(name);
    const char *dot = strrchr(base, '.');
    return dot && dot != base ? dot : base + strlen(base);
}

const char *path_extension(const char *name)
{
    const char *suffix = path_suffix(name);
    return *suffix ? suffix + 1 : suffix;
}

void path_folder(Path *folder, const char *name)
{
    size_t length = (size_t)(path_base(name) - name);
    while (length > 1 && name[length - 1] == '/')
        length--;
    if (length == 0)
        path_set(folder, ".", 1);
    else
        path_set(folder, name, length);
}

static int make_folder(const char *folder)
{
    if (mkdir(folder, 0777) == 0)
        return 0;
    int number = errno;
    struct stat status;
    if (stat(folder, &status) != 0)
        return number;
    return S_ISDIR(status.st_mode) ? 0 : ENOTDIR;
}

int path_make_folders(const char *folder)
{
    int number = make_folder(folder);
    if (number != ENOENT)
        return number;
    Path partial;
    for (size_t end = 0; folder[end];) {
        end += strspn(folder + end, "/");
        end += strcspn(folder + end, "/");
        path_set(&partial, folder, end);
        number = partial.too_long ? ENAMETOOLONG : make_folder(partial.text);
        if (number != 0)
            break;
    }
    return number;
}

static bool resolve(Path *path, const char *name)
{
    char resolved[PATH_MAX];
    if (!realpath(name, resolved))
        return false;
    path_set(path, resolved, strlen(resolved));
    return true;
}

void path_canonical_folder(Path *canonical, const char *folder)
{
    if (resolve(canonical, folder))
        return;
    if (!resolve(canonical, folder[0] == '/' ? "/" : "."))
        path_set(canonical, ".", 1);
    while (*(folder += strspn(folder, "/"))) {
        size_t length = strcspn(folder, "/");
        if (length == 2 && memcmp(folder, "..", 2) == 0) {
            size_t parent = (size_t)(path_base(canonical->text) - canonical->text);
            path_truncate(canonical, parent > 1 ? parent - 1 : parent);
        } else if (length != 1 || folder[0] != '.') {
            path_join(canonical, folder, length);
            resolve(canonical, canonical->text);
        }
        folder += length;
    }
}

int path_rename_if_absent(const char *from, const char *to)
{
    if (renameat2(AT_FDCWD, from, AT_FDCWD, to, RENAME_NOREPLACE) == 0)
        return 0;
    if (errno == EEXIST || access(to, F_OK) == 0)
        return EEXIST;
    return rename(from, to) == 0 ? 0 : errno; /* NFS, for one, lacks the flag */
}
