/* Kernels by name or as rows of numbers. The caller frees `kernel->weights`, even on failure. */
#pragma once

#include "cli/parse/cells.h"
#include "plan/recipe.h"

/* A name, or rows such as "1,2,1;2,4,2;1,2,1". `kernel` has no rows yet. */
bool parse_kernel(const char *text, Kernel *kernel, Error *error);

/* Takes a comma as the decimal mark too. */
bool cell_number(Cell cell, double *value);

/* Adds a row, unless it holds what is no number, differs in length or passes the limits. */
bool kernel_add_row(Kernel *kernel, Cells cells, size_t count, Error *error);
