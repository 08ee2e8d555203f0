#pragma once

#include "gomp/stand_in.h"

// Announces a doacross loop at which libomp can abort.
void check_doacross(unsigned depth, const ull *counts, bool is_unsigned, const char *call);
