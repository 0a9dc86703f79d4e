#include "batch/batch.h"

#include "files/inputs.h"
#include "files/source.h"

static void inspect(Item *item, const ReadSettings *settings, InputVisitor *visit, void *context)
{
    Source source = SOURCE_CLOSED;
    Reader *reader = NULL;
    Error error;
    item_examine(item);
    if (source_open(&source, item, settings, 0, &error))
        reader = reader_open(&source.input, settings, &error);
    visit(context, item->path, reader, reader ? NULL : error.text);
    if (reader)
        reader_close(reader);
    source_close(&source);
    buffer_free(&source.memory);
    item_forget_piped(item);
}

bool batch_inspect(const BatchSettings *settings, InputVisitor *visit, void *context, Error *error)
{
    Inputs inputs;
    bool found = inputs_find(&inputs, settings, NULL, error);
    for (size_t i = 0; found && i < inputs.count; i++)
        if (!inputs.items[i].foreign)
            inspect(&inputs.items[i], &settings->read, visit, context);
    inputs_free(&inputs);
    return found;
}
