// Code addresses for scripts: site N, from 1, is a call on line N of script.c.
#pragma once

enum {
    SITES = 100,
};

const void *site_address(unsigned site);
