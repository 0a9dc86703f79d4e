#include "cli/parse/number.h"

#include <float.h>
#include <math.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "core/size.h"

bool scan_whole(const char **text, size_t *value)
{
    size_t length = strspn(*text, DIGITS);
    size_t number = 0;
    for (size_t i = 0; i < length; i++) {
        if (!size_multiply(number, 10, &number) ||
            !size_add(number, (size_t)((*text)[i] - '0'), &number))
            number = SIZE_MAX;
    }
    *text += length;
    *value = number;
    return length > 0;
}

bool scan_real(const char **text, double *value)
{
    char *end = NULL;
    double number = strtod(*text, &end);
    size_t length = (size_t)(end - *text);
    if (length == 0 || length > strspn(*text, DIGITS "+-.eE") || fabs(number) > FLT_MAX)
        return false;
    *text = end;
    *value = number;
    return true;
}

bool parse_whole(const char *text, size_t least, size_t most, size_t *value)
{
    return scan_whole(&text, value) && *text == '\0' && *value >= least && *value <= most;
}

bool parse_real(const char *text, double *value)
{
    return scan_real(&text, value) && *text == '\0';
}
