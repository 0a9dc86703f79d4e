#include "cli/message.h"

#include <stdarg.h>
#include <string.h>

#include "cli/escape.h"
#include "core/error.h"

void message(const char *name, const char *format, ...)
{
    char text[2 * sizeof(Error)] = "";
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);

    fputs("gpufilter: ", stderr);
    if (name) {
        put_escaped(*name ? name : "''", stderr);
        fputs(": ", stderr);
    }
    put_escaped(text, stderr);
    fputc('\n', stderr);
}

const char *input_name(const char *name)
{
    return name && strcmp(name, "-") == 0 ? "standard input" : name;
}

const char *output_name(const char *name)
{
    return name && strcmp(name, "-") == 0 ? "standard output" : name;
}
