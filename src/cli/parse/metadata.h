/* --metadata and --dpi */
#pragma once

#include "cli/options.h"

bool take_metadata(Draft *draft, const Argument *argument, Error *error);
bool take_dpi(Draft *draft, const Argument *argument, Error *error);
