/* The options that choose what is read. */
#pragma once

#include "cli/parse/apply.h"

Apply take_glob, take_pages;
