// The decoder of the second replay, which has the replies and draws the timeline.
#define REPLAY_MODE MODE_DRAW
#include "replay/decode.h"

const struct decoder drawing_decoder = {decode_all, close_all};
