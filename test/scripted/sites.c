#include "sites.h"

static const void *addresses[SITES + 1];
static unsigned noted;

// Named like an entry of the runtime, so that the report sees a direct call to one.
__attribute__((noinline)) void __kmpc_note_site(void)
{
    addresses[++noted] = __builtin_return_address(0);
}

static void visit_sites(void);

const void *site_address(unsigned site)
{
    if (!noted)
        visit_sites();
    return addresses[site];
}

// Without the list of calls, which the tests write, every site is NULL.
static void visit_sites(void)
{
#ifdef SITE_CALLS
#include SITE_CALLS
#endif
}
