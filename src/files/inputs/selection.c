#include "files/inputs/selection.h"

#include <fnmatch.h>
#include <stdio.h>
#include <strings.h>

static const char *const unread_extensions[] = {
    "3fr", "arw", "cr2", "cr3", "crw", "dng", "erf", "iiq", "kdc", "mrw", "nef", "nrw", "orf",
    "pef", "raf", "raw", "rw2", "rwl", "sr2", "srf", "srw", "x3f", "dcm", "dds", "exr", "hdr",
    "ico", "j2k", "jp2", "jxr", "pcx", "psb", "psd", "qoi", "svg", "tga", "xcf",
};
_Static_assert(COUNT_OF(unread_extensions) <= 64, "each needs a bit");

/* 0 for a name of any other kind. */
static uint64_t unread_bit(const char *name)
{
    const char *extension = path_extension(name);
    for (size_t i = 0; i < COUNT_OF(unread_extensions); i++)
        if (strcasecmp(extension, unread_extensions[i]) == 0)
            return (uint64_t)1 << i;
    return 0;
}

static bool matches(const GlobList *list, const char *name)
{
    for (size_t i = 0; i < list->count; i++)
        if (fnmatch(list->globs[i], name, FNM_CASEFOLD) == 0)
            return true;
    return false;
}

bool selection_excludes(const Selection *selection, const char *name)
{
    return matches(&selection->excludes, name);
}

NameKind selection_judge(const Selection *selection, const char *name, bool wants_archives)
{
    if (selection_excludes(selection, name) ||
        (selection->includes.count > 0 && !matches(&selection->includes, name)))
        return NAME_OTHER;
    static const GlobList archives = {{"*.tar", "*.tar.gz", "*.tgz"}, 3};
    if (wants_archives)
        return matches(&archives, name) ? NAME_IMAGE : NAME_OTHER;
    const Format *format = format_from_name(path_extension(name));
    if (format && format_is_readable(format))
        return NAME_IMAGE;
    return unread_bit(name) ? NAME_UNREAD_IMAGE : NAME_OTHER;
}

bool name_has_recent_format(const char *name)
{
    const Format *format = format_from_name(path_extension(name));
    return format && format->is_recent;
}

void unread_add(UnreadImages *unread, const char *name)
{
    unread->count++;
    unread->extensions |= unread_bit(name);
}

void unread_describe(const UnreadImages *unread, Error *warning)
{
    char list[COUNT_OF(unread_extensions) * sizeof " .abc"] = "";
    for (size_t i = 0, used = 0; i < COUNT_OF(unread_extensions); i++)
        if (unread->extensions >> i & 1)
            used += (size_t)snprintf(list + used, sizeof list - used, " .%s", unread_extensions[i]);
    error_set(warning, "passed over %zu %s that cannot be read:%s", unread->count,
              unread->count == 1 ? "image in a format" : "images in formats", list);
}
