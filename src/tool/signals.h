// Reports before a signal ends the process, and lets it end the process all the same.
#pragma once

void signals_watch(void);
