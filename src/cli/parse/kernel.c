#include "cli/parse/kernel.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "cli/parse/number.h"

static const char SOBEL_X[] = "-1,0,1;-2,0,2;-1,0,1";

static const struct {
    const char *name, *rows;
    bool with_transpose;
} NAMED[] = {
    {"sobel-x", SOBEL_X, false},
    {"sobel-y", "-1,-2,-1;0,0,0;1,2,1", false},
    {"sobel", SOBEL_X, true},
    {"laplacian", "0,1,0;1,-4,1;0,1,0", false},
    {"sharpen", "0,-1,0;-1,5,-1;0,-1,0", false},
    {"emboss", "-2,-1,0;-1,1,1;0,1,2", false},
};

bool cell_number(Cell cell, double *value)
{
    char text[128];
    if (cell.length >= sizeof text)
        return false;
    memcpy(text, cell.text, cell.length);
    text[cell.length] = '\0';
    char *comma = strchr(text, ',');
    if (comma)
        *comma = '.';
    return parse_real(text, value);
}

static bool refuse_cell(Cell cell, Error *error)
{
    if (cell.length == 0)
        return FAIL(error, "a number is missing; write 0 for no weight");
    bool is_fraction = isdigit((unsigned char)cell.text[cell.length - 1]) &&
                       memchr(cell.text, '/', cell.length) != NULL;
    return FAIL(error, "expected a number, not '%.*s'%s", (int)size_min(cell.length, 40), cell.text,
                is_fraction ? "; for fractions, use --divisor" : "");
}

bool kernel_add_row(Kernel *kernel, Cells cells, size_t count, Error *error)
{
    if (count == 0)
        return refuse_cell((Cell){0}, error);
    if (count > MAX_KERNEL_SIDE || kernel->height == MAX_KERNEL_SIDE)
        return FAIL(error, "the kernel is over the limit of %dx%d", MAX_KERNEL_SIDE,
                    MAX_KERNEL_SIDE);
    double row[MAX_KERNEL_SIDE];
    for (size_t x = 0; x < count; x++) {
        Cell cell = {0};
        if (!cells_next(&cells, &cell) || !cell_number(cell, &row[x]))
            return refuse_cell(cell, error);
    }
    if (kernel->height > 0 && count != (size_t)kernel->width)
        return FAIL(error, "expected %d number%s as in the first row, not %zu", kernel->width,
                    kernel->width == 1 ? "" : "s", count);

    size_t used = count * (size_t)kernel->height;
    double *weights = realloc(kernel->weights, (used + count) * sizeof *weights);
    if (!weights)
        return FAIL_MEMORY(error);
    memcpy(weights + used, row, count * sizeof *weights);
    kernel->weights = weights;
    kernel->width = (int)count;
    kernel->height++;
    return true;
}

static bool add_typed_row(Kernel *kernel, const char *row, Error *error)
{
    const Cells cells = {row + strspn(row, " \t"), strchr(row, ',') ? ',' : SEPARATOR_BLANKS};
    size_t count = 0;
    Cell cell;
    for (Cells rest = cells; cells_next(&rest, &cell);)
        count++;
    return kernel_add_row(kernel, cells, count, error) ||
           FAIL(error, "row %d: %s", kernel->height + 1, error->text);
}

static bool parse_rows(const char *text, Kernel *kernel, Error *error)
{
    char *copy = strdup(text);
    if (!copy)
        return FAIL_MEMORY(error);
    bool valid = true;
    char *rest = copy;
    do
        valid = add_typed_row(kernel, strsep(&rest, ";"), error);
    while (valid && rest && rest[strspn(rest, " \t")] != '\0');
    free(copy);
    return valid;
}

bool parse_kernel(const char *text, Kernel *kernel, Error *error)
{
    for (size_t i = 0; i < COUNT_OF(NAMED); i++) {
        if (strcasecmp(text, NAMED[i].name) == 0) {
            kernel->with_transpose = NAMED[i].with_transpose;
            return parse_rows(NAMED[i].rows, kernel, error);
        }
    }
    if (*text && (!isalpha((unsigned char)*text) || strpbrk(text, ",;")))
        return parse_rows(text, kernel, error);

    error_set(error, "expected %s", NAMED[0].name);
    for (size_t i = 1; i < COUNT_OF(NAMED); i++)
        error_set(error, "%s, %s", error->text, NAMED[i].name);
    return FAIL(error, "%s or rows such as '1,2,1;2,4,2;1,2,1' (-K reads a file)", error->text);
}
