#include "files/inputs/find.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <zlib.h>

#include "core/buffer.h"
#include "files/inputs/contents.h"
#include "files/inputs/list.h"

typedef struct Finder {
    const InputSettings *settings;
    const Naming *naming;
    Buffer found;
    UnreadImages unread;
    Path path;    /* where a walk has got to */
    size_t below; /* the length of its operand, with the slash */
    Error *error;
} Finder;

/* A folder that takes outputs, with those of the enclosing folders. */
typedef struct Excluded Excluded;
struct Excluded {
    Key folder; /* zeros for none */
    const Excluded *outer;
};

static bool is_foreign(const InputSettings *settings, const char *below)
{
    return settings->shard_count > 1 &&
           crc32_z(0, (const Bytef *)below, strlen(below)) % settings->shard_count !=
               settings->shard_index;
}

static bool add_input(Finder *finder, const char *path, size_t below, int number, bool yields)
{
    Input input = {
        .path = strdup(path),
        .below = (uint32_t)below,
        .error = number,
        .yields = yields,
        /* Any shard may have had files in a folder that cannot be read. */
        .foreign = number == 0 && is_foreign(finder->settings, path + below),
    };
    if (input.path && buffer_append(&finder->found, &input, sizeof input))
        return true;
    free(input.path);
    return FAIL_MEMORY(finder->error);
}

static bool add_named(Finder *finder, const char *path, int number)
{
    return add_input(finder, path, (size_t)(path_base(path) - path), number, false);
}

typedef enum EntryKind { ENTRY_OTHER, ENTRY_IMAGE, ENTRY_FOLDER } EntryKind;

static EntryKind classify(Finder *finder, DIR *folder, const struct dirent *entry)
{
    const char *name = entry->d_name;
    if (strcmp(name, ".") == 0 || strcmp(name, "..") == 0)
        return ENTRY_OTHER;
    struct stat status;
    unsigned type = entry->d_type;
    if (type == DT_UNKNOWN && fstatat(dirfd(folder), name, &status, AT_SYMLINK_NOFOLLOW) == 0)
        type = IFTODT(status.st_mode);
    const Selection *selection = &finder->settings->selection;
    if (type == DT_DIR)
        return selection_excludes(selection, name) ? ENTRY_OTHER : ENTRY_FOLDER;
    NameKind kind = selection_judge(selection, name, finder->settings->tar);
    if (kind == NAME_UNREAD_IMAGE)
        unread_add(&finder->unread, name);
    if (kind != NAME_IMAGE)
        return ENTRY_OTHER;
    /* A broken link is listed, so that it is reported. */
    if (type == DT_REG || fstatat(dirfd(folder), name, &status, 0) != 0 || S_ISREG(status.st_mode))
        return ENTRY_IMAGE;
    return ENTRY_OTHER;
}

/*
 * Gathers NUL-ended names. Those of folders get a slash, which also sorts them as their files'
 * paths sort. Returns 0 or an errno value.
 */
static int read_folder(Finder *finder, Buffer *names, size_t *count)
{
    DIR *folder = opendir(finder->path.text);
    if (!folder)
        return errno;
    int number = 0;
    while (number == 0) {
        errno = 0;
        const struct dirent *entry = readdir(folder);
        if (!entry) {
            number = errno;
            break;
        }
        EntryKind kind = classify(finder, folder, entry);
        if (kind == ENTRY_OTHER)
            continue;
        const char *end = kind == ENTRY_FOLDER ? "/" : "";
        if (!buffer_append(names, entry->d_name, strlen(entry->d_name)) ||
            !buffer_append(names, end, strlen(end) + 1))
            number = ENOMEM;
        ++*count;
    }
    closedir(folder);
    return number;
}

static int compare_names(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

static const char **sort_names(const Buffer *names, size_t count)
{
    const char **sorted = (const char **)calloc(count, sizeof *sorted);
    if (!sorted)
        return NULL;
    const char *name = (const char *)names->bytes;
    for (size_t i = 0; i < count; i++, name += strlen(name) + 1)
        sorted[i] = name;
    qsort((void *)sorted, count, sizeof *sorted, compare_names);
    return sorted;
}

static Key folder_key(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 ? key_of_file(&status) : (Key){0};
}

static bool is_excluded(const Excluded *excluded, const char *path)
{
    Key key = folder_key(path);
    for (; excluded && key.low != 0; excluded = excluded->outer)
        if (key_equal(excluded->folder, key))
            return true;
    return false;
}

/* Where a template such as {dir}/small/{stem}.jpg puts the files of the folder being walked. */
static __attribute__((noinline)) Key local_output_folder(Finder *finder)
{
    if (!finder->naming || finder->naming->settings->destination != DESTINATION_TEMPLATE)
        return (Key){0};
    Path path = finder->path;
    Path output;
    path_append(&path, "image.png", strlen("image.png"));
    Input input = {.path = path.text, .below = (uint32_t)finder->below};
    naming_output(finder->naming, &input, &(NameFacts){0}, &output);
    path_folder(&path, output.text);
    return folder_key(path.text);
}

static bool add_unreadable(Finder *finder, size_t length, int number)
{
    path_truncate(&finder->path, size_max(length - 1, 1));
    return add_named(finder, finder->path.text, number);
}

/* `finder->path` ends in a slash. PATH_MAX bounds the depth. */
static bool walk(Finder *finder, const Excluded *outer)
{
    Path *path = &finder->path;
    size_t length = path->length;
    Excluded excluded = {local_output_folder(finder), outer};
    Buffer names = {0};
    size_t count = 0;
    int number = read_folder(finder, &names, &count);
    const char **sorted = NULL;
    if (number == 0 && count > 0 && !(sorted = sort_names(&names, count)))
        number = ENOMEM;
    bool ok = number == 0 || add_unreadable(finder, length, number);
    for (size_t i = 0; ok && number == 0 && i < count; i++) {
        path->text[length - 1] = '/';
        path_truncate(path, length);
        path_append(path, sorted[i], strlen(sorted[i]));
        if (path->too_long)
            ok = add_unreadable(finder, length, ENAMETOOLONG);
        else if (path->text[path->length - 1] != '/')
            ok =
                add_input(finder, path->text, finder->below, 0, name_has_recent_format(path->text));
        else if (!is_excluded(&excluded, path->text))
            ok = walk(finder, &excluded);
    }
    free((void *)sorted);
    buffer_free(&names);
    return ok;
}

static bool add_operand(Finder *finder, const char *name, const Excluded *excluded)
{
    struct stat status;
    if (!finder->settings->recursive || stat(name, &status) != 0 || !S_ISDIR(status.st_mode))
        return add_named(finder, name, 0);
    path_set(&finder->path, name, strlen(name));
    path_join(&finder->path, "", 0);
    if (finder->path.too_long)
        return add_named(finder, name, ENAMETOOLONG);
    finder->below = finder->path.length;
    return walk(finder, excluded);
}

static bool add_stdin(Finder *finder)
{
    Destination destination =
        finder->naming ? finder->naming->settings->destination : DESTINATION_SINGLE;
    if (destination == DESTINATION_DIRECTORY || destination == DESTINATION_IN_PLACE)
        return FAIL(finder->error, "%s: standard input ('-') has no name; expected files",
                    destination == DESTINATION_DIRECTORY ? "--target-directory" : "--in-place");
    return add_named(finder, "-", 0);
}

static bool add_list(Finder *finder, const Excluded *excluded)
{
    NameList list;
    bool ok = list_open(&list, finder->settings->files_from, finder->settings->null_separated,
                        finder->error);
    for (const char *name; ok && (name = list_next(&list));)
        ok = add_operand(finder, is_standard_stream(name) ? "./-" : name, excluded);
    list_close(&list);
    return ok;
}

bool inputs_find(Inputs *inputs, const InputSettings *settings, const Naming *naming, Error *error)
{
    Finder finder = {.settings = settings, .naming = naming, .error = error};
    Excluded excluded = {0};
    if (naming && settings->recursive) {
        naming_fixed_folder(naming, &finder.path);
        excluded.folder = folder_key(finder.path.text);
    }
    bool ok = true;
    for (size_t i = 0; ok && i < settings->operand_count; i++) {
        const char *name = settings->operands[i];
        ok = is_standard_stream(name) ? add_stdin(&finder) : add_operand(&finder, name, &excluded);
    }
    ok = ok && (!settings->files_from || add_list(&finder, &excluded));
    *inputs =
        (Inputs){(Input *)finder.found.bytes, finder.found.size / sizeof(Input), finder.unread};
    return ok;
}

void inputs_note_side_file(InputSettings *settings, const char *path)
{
    Input file = {.path = (char *)path};
    input_examine(&file);
    ASSERT(settings->side_file_count < COUNT_OF(settings->side_files));
    if (file.regular)
        settings->side_files[settings->side_file_count++] = file.file;
}

void inputs_free(Inputs *inputs)
{
    for (size_t i = 0; i < inputs->count; i++) {
        input_forget_piped(&inputs->all[i]);
        free(inputs->all[i].path);
    }
    free(inputs->all);
    *inputs = (Inputs){0};
}
