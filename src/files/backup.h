/* The old file under a second name: NAME~, or else NAME.~2~ and so on. None is ever replaced. */
#pragma once

/* Returns 0 and a name to be freed, or an errno value. Without hard links, the file is moved. */
int backup_make(const char *name, char **backup);
/* For when the file was not replaced after all. */
void backup_undo(const char *name, const char *backup);
