/* What the program can be asked to do. Each prints its own messages. */
#pragma once

#include "cli/command.h"

Outcome filter_images(const Command *command);
Outcome serve_as_resident(void);
Outcome print_info(const Command *command);
Outcome list_devices(void);
Outcome self_test(const Command *command);
Outcome print_help(void);
Outcome print_version(void);
