#include "cli/parse/cells.h"

#include <ctype.h>
#include <string.h>

const char *find_unquoted(const char *row, const char *one_of)
{
    const char *found = row + strcspn(row, one_of);
    for (const char *quote; (quote = memchr(row, '"', (size_t)(found - row)));) {
        row = strchrnul(quote + 1, '"');
        row += *row != '\0';
        if (row > found)
            found = row + strcspn(row, one_of);
    }
    return found;
}

static Cell trimmed(const char *start, const char *end)
{
    while (start < end && isblank((unsigned char)*start))
        start++;
    while (end > start && isblank((unsigned char)end[-1]))
        end--;
    return (Cell){start, (size_t)(end - start)};
}

bool cells_next(Cells *cells, Cell *cell)
{
    if (!cells->next)
        return false;
    const char *start = cells->next + strspn(cells->next, " ");
    const char *end = NULL;
    if (cells->separator == SEPARATOR_BLANKS) {
        end = find_unquoted(start, " \t");
        const char *after = end + strspn(end, " ");
        cells->next = *after ? after + (*after == '\t') : NULL;
    } else {
        end = find_unquoted(start, (const char[]){cells->separator, '\0'});
        cells->next = *end ? end + 1 : NULL;
    }

    *cell = trimmed(start, end);
    const char *last = cell->text + cell->length - (cell->length > 0);
    if (last > cell->text && *cell->text == *last && (*last == '"' || *last == '\''))
        *cell = trimmed(cell->text + 1, last);
    return true;
}
