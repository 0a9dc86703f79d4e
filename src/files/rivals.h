/*
 * Inputs whose outputs may turn out to have one name, once their sizes or frames are known. No
 * shard opens another's inputs, so such inputs all go to the shard of the first.
 */
#pragma once

#include "files/inputs/find.h"

/* Sets `has_rivals`, and may change `foreign`. False if memory is short. */
bool rivals_find(Inputs *inputs, const Naming *naming);
