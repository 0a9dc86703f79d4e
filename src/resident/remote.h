/* The caller's side of the work: a backend whose workspaces are connections to the resident. */
#pragma once

#include "resident/protocol.h"

/* Gives a channel on which the resident has greeted, or -1. `process` may be NULL. */
int remote_connect(const Address *address, const Hello *hello, double patience_ms,
                   Greeting *greeting, pid_t *process);

/* Takes over the address and the channel, also if it fails. */
Backend *remote_open(Address *address, const Hello *hello, int channel, const Greeting *greeting,
                     Error *error);
