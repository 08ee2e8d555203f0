// A new thread of libgomp rounds, flushes and traps as its creator does. libomp would give it the
// modes that the process had at its first region.
#pragma once

// For a constructor.
void fp_modes_inherit(void);
