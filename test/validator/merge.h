/* Applies the rules to the events of all locations, in the order of time. */
#pragma once

#include "trace.h"

void merge_and_check(Trace *trace, OTF2_Reader *reader);
