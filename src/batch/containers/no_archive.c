/* Stands in for archive.c in a build without libarchive. */
#include "batch/containers/container.h"

bool archive_check(Error *error)
{
    return FAIL(error, "--tar needs libarchive (package libarchive-dev), which this build lacks");
}

const ContainerKind archive_kind = {0};
