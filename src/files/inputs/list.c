#include "files/inputs/list.h"

#include <string.h>
#include <sys/stat.h>

#include "core/text.h"

bool list_open(NameList *list, const char *path, bool null_separated, Error *error)
{
    *list = (NameList){0};
    Buffer *text = &list->text;
    if (!text_read(text, path, SIZE_MAX, error) ||
        (!null_separated && !text_from_utf16(text, error)))
        return FAIL(error, "--files-from: %s: %s", path, error->text);
    if (!buffer_append(text, "", 1))
        return FAIL_MEMORY(error);
    if (null_separated)
        return true;
    const char *lines = (const char *)text->bytes;
    list->separator = !strchr(lines, '\n') && strchr(lines, '\r') ? '\r' : '\n';
    return strlen(lines) + 1 == text->size ||
           FAIL(error, "--files-from: %s holds NUL bytes; expected lines, or --null", path);
}

/* Takes off what editors and spreadsheets put around a name, unless a file has that very name. */
static char *bare_name(char *line)
{
    static const char mark[] = "\uFEFF";
    static const char blanks[] = " \t\r\x1a";
    char *start = line + (strncmp(line, mark, strlen(mark)) == 0 ? strlen(mark) : 0);
    start += strspn(start, blanks);
    char *end = start + strlen(start);
    while (end > start && strchr(blanks, end[-1]))
        end--;
    if (end - start >= 2 && *start == '"' && end[-1] == '"') {
        start++;
        end--;
    }
    struct stat status;
    if ((start == line && *end == '\0') || lstat(line, &status) == 0)
        return line;
    *end = '\0';
    return start;
}

const char *list_next(NameList *list)
{
    while (list->offset < list->text.size) {
        char *line = (char *)list->text.bytes + list->offset;
        char *end = strchrnul(line, list->separator);
        *end = '\0';
        list->offset += (size_t)(end - line) + 1;
        const char *name = list->separator ? bare_name(line) : line;
        if (*name)
            return name;
    }
    return NULL;
}

void list_close(NameList *list)
{
    buffer_free(&list->text);
}
