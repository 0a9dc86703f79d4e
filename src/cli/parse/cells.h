/* Cuts one row of a table into its cells. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* As a separator, stands for any run of spaces, or one tab with spaces around it. */
#define SEPARATOR_BLANKS ' '

typedef struct Cells {
    const char *next; /* NULL after the last cell */
    char separator;
} Cells;

/* Not ended by a NUL. It has lost its quotes and the blanks around it, and may be empty. */
typedef struct Cell {
    const char *text;
    size_t length;
} Cell;

bool cells_next(Cells *cells, Cell *cell);

/* The first of `one_of` that is outside double quotes, else the row's end. */
const char *find_unquoted(const char *row, const char *one_of);
