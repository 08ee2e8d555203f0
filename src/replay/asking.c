// The decoder of the first replay, which asks the join its questions.
#define REPLAY_MODE MODE_ASK
#include "replay/decode.h"

const struct decoder asking_decoder = {decode_all, close_all};
