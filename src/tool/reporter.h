// Runs `ompscope report` on this process's recording, so that its libraries never load into the
// measured program.
#pragma once

// Works out, while that is still safe, where the command is and what it inherits.
void reporter_prepare(void);

// Stores how the process ended, runs the command and waits for it. The program sees neither a
// child nor a SIGCHLD. Async-signal-safe.
void reporter_run(void);
