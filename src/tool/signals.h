// Reports before a signal ends the process, and lets it end the process all the same.
#pragma once

void signals_watch(void);
// Programs act on the handler that they find. Makes all that is loaded by now find what it would
// without the tool. For a constructor.
void signals_hide(void);
