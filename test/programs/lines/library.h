#pragma once

void library_call(void);
void library_jump(void);
