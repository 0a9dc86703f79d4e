/* What every backend, the plan cache and the cost model need to know about a pass of any kind. */
#pragma once

#include "core/pass.h"
#include "core/rows.h"

/* Is given a table and its size, and returns the address that is to replace it. */
typedef void *TableVisitor(void *context, const void *table, size_t bytes);

/* Visits every pointer of the pass that is not NULL, except its name. */
void pass_visit_tables(Pass *pass, TableVisitor *visit, void *context);

/* The most inputs that one output reads. Only a pass with a border rule has an origin. */
Neighbourhood pass_neighbourhood(const Pass *pass);

/* The input rows that output row y needs. Neither end decreases as y grows. */
Interval pass_input_rows(const Pass *pass, size_t y);

/* An area of a pass's output, as a pass of its own over just the input that it needs. */
typedef struct PassSlice {
    RowSource source; /* gives that input */
    Pass pass;
    void *table; /* replaces the whole pass's table along y */

    /* Input row i is the image's row first_row + i, through the border rule, or else picks[i]. */
    const Image *image;
    int first_column, first_row;
    Border border;
    const int32_t *picks;
    bool picks_columns; /* every row is taken, and `picks` chooses columns */
    size_t next_row;
} PassSlice;

enum { SLICE_ROW_BYTES = sizeof(LerpTap) };

/* Whether a slice may be narrower than the output: one slanted row can cross the whole input. */
bool pass_slices_columns(const Pass *pass);

/* `image` is the whole pass's input. `table` has SLICE_ROW_BYTES for each row of the area. */
PassSlice pass_slice(const Pass *whole, const Image *image, Area area, void *table);

/* The memory that a plan holds. */
size_t plan_bytes(const Plan *plan);
/* Estimates of the time on one core. */
double pass_cpu_ms(const Pass *pass);
double plan_cpu_ms(const Plan *plan);
