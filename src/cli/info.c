/* --info */
#include "cli/actions.h"
#include "cli/escape.h"
#include "cli/message.h"

static void describe_input(void *context, const char *name, const Reader *reader, const char *cause)
{
    if (!reader) {
        fflush(stdout);
        message(input_name(name), "%s", cause);
        *(Outcome *)context = OUTCOME_FAILURES;
        return;
    }
    const Header *header = reader_header(reader);
    const Shape *stored = &header->shape;
    bool is_sideways = header->orientation >= TURN_TRANSPOSE;
    FileFacts facts;
    reader_facts(reader, &facts);

    put_escaped(name, stdout);
    printf("\t%s\t%zux%zu\t%d\t", header->format->name,
           is_sideways ? stored->height : stored->width,
           is_sideways ? stored->width : stored->height, facts.channels);
    if (stored->type == SAMPLE_F32)
        printf("float\t%d\t", header->orientation);
    else
        printf("%d\t%d\t", facts.bits, header->orientation);
    put_escaped(facts.profile_name[0] ? facts.profile_name : "-", stdout);
    putchar('\n');
}

Outcome print_info(const Command *command)
{
    Outcome outcome = OUTCOME_DONE;
    Error error;
    if (batch_inspect(&command->batch, describe_input, &outcome, &error))
        return outcome;
    message(NULL, "%s", error.text);
    return OUTCOME_USAGE;
}
