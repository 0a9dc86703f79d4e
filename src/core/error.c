#include "core/error.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void error_set(Error *error, const char *format, ...)
{
    /* Formatted aside, so that the old text may be an argument. */
    Error formatted;
    formatted.is_unsupported = false;
    va_list arguments;
    va_start(arguments, format);
    if (vsnprintf(formatted.text, sizeof formatted.text, format, arguments) < 0)
        formatted = (Error){.text = "unknown error"};
    va_end(arguments);
    *error = formatted;
}

void error_set_errno(Error *error, const char *doing, int number)
{
    char buffer[128];
    const char *words = strerror_r(number, buffer, sizeof buffer);
    if (doing)
        error_set(error, "%s: %s", doing, words);
    else
        error_set(error, "%s", words);
}

void assertion_failed(const char *condition, const char *file, int line)
{
    fprintf(stderr, "gpufilter: internal error at %s:%d: expected %s\n", file, line, condition);
    abort();
}
