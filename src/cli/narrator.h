/* Runs a command's batch, and tells the user what becomes of it. */
#pragma once

#include "cli/command.h"

Outcome narrate_batch(const Command *command, Engine *engine);
