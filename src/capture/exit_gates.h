// Lets only one of several threads that call exit() together go through with it. The others would
// find no handlers left to run, and end the process ahead of its report.
#pragma once

// For each thread that begins to record.
void exit_gates_add_thread(void);
