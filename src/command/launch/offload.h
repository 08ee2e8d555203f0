// Sets the environment up so that target constructs are seen, and their variables named.
#pragma once

#include <stdbool.h>

// False after a message.
bool offload_prepare(void);
