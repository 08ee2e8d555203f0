#pragma once

// Leaves a note for the summary if libomptarget is loaded, but can't report to the tool.
void connection_check(void);
