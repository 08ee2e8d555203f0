// The recording numbers threads as they start, and a team's workers start in any order. Results
// show them in the order of their first team, so that they have their OpenMP thread numbers.
#pragma once

#include "load/recording.h"

// The threads come by ascending number. Sorts them, and sets their shown numbers.
void thread_order_settle(struct recording *recording);
