#include "cli/parse/reading.h"

#include <strings.h>

#include "cli/parse/number.h"

/* N, N-M or N- */
static bool scan_range(const char **rest, PageRange *range)
{
    if (!scan_whole(rest, &range->first))
        return false;
    range->last = range->first;
    if (**rest != '-')
        return true;
    ++*rest;
    range->last = SIZE_MAX;
    return **rest == '\0' || scan_whole(rest, &range->last);
}

bool take_glob(Draft *draft, const Argument *argument, Error *error)
{
    GlobList *list = (GlobList *)((char *)&draft->command + argument->option->field);
    if (strchr(argument->text, '/') || !*argument->text)
        return FAIL(error, "expected a pattern for a name without its folder, as '*.jpg'");
    if (list->count == MAX_GLOBS)
        return FAIL(error, "expected at most %d patterns", MAX_GLOBS);
    list->globs[list->count++] = argument->text;
    return true;
}

bool take_pages(Draft *draft, const Argument *argument, Error *error)
{
    PageChoice *pages = &draft->command.batch.pages;
    const char *rest = strcasecmp(argument->text, "all") == 0 ? "1-" : argument->text;
    pages->count = 0;
    for (size_t last = 0;; rest++) {
        PageRange range;
        if (!scan_range(&rest, &range) || range.first <= last || range.last < range.first ||
            (*rest != ',' && *rest != '\0'))
            return FAIL(error, "expected all, or rising numbers from 1, as in 2-5,9");
        if (pages->count == MAX_PAGE_RANGES)
            return FAIL(error, "expected at most %d ranges", MAX_PAGE_RANGES);
        pages->ranges[pages->count++] = range;
        last = range.last;
        if (*rest == '\0')
            return true;
    }
}
