#include "batch/outputs/twins.h"

enum { MOST_PASS_TABLES = 16 };

typedef struct PassTables {
    size_t count;
    const void *tables[MOST_PASS_TABLES];
    size_t bytes[MOST_PASS_TABLES];
} PassTables;

static void *note_table(void *context, const void *table, size_t bytes)
{
    PassTables *list = context;
    ASSERT(list->count < MOST_PASS_TABLES);
    list->tables[list->count] = table;
    list->bytes[list->count++] = bytes;
    return NULL;
}

static PassTables tables_of(Pass copy)
{
    PassTables list = {0};
    pass_visit_tables(&copy, note_table, &list);
    return list;
}

/* The rest of a pass follows from the recipe, which both share. */
static bool passes_agree(const Pass *a, const Pass *b)
{
    PassTables first = tables_of(*a);
    PassTables second = tables_of(*b);
    if (a->kind != b->kind || !shape_equal(&a->out, &b->out) || first.count != second.count)
        return false;
    for (size_t i = 0; i < first.count; i++)
        if (first.bytes[i] != second.bytes[i] ||
            memcmp(first.tables[i], second.tables[i], first.bytes[i]) != 0)
            return false;
    return true;
}

static bool plans_agree(const Plan *a, const Plan *b)
{
    for (size_t i = 0; a->pass_count == b->pass_count && i < a->pass_count; i++)
        if (!passes_agree(&a->passes[i], &b->passes[i]))
            return false;
    return a->pass_count == b->pass_count;
}

/* Names that need no plan are equal only if their sizes were typed alike. */
static bool are_twins(const Output *a, const Output *b)
{
    if (a->is_settled || a->name.length != b->name.length ||
        strcmp(a->name.text, b->name.text) != 0)
        return false;
    return !a->plan || plans_agree(cached_plan(a->plan), cached_plan(b->plan));
}

void skip_twins(Output *outputs, size_t count)
{
    for (size_t i = 1; i < count; i++)
        for (size_t earlier = 0; earlier < i && !outputs[i].is_settled; earlier++)
            if (are_twins(&outputs[earlier], &outputs[i]))
                output_settle(&outputs[i], RESULT_SKIPPED);
}
