// Copies the definitions of several archives into one, under new numbers.
#pragma once

#include <glib.h>
#include <otf2/otf2.h>
#include <stdbool.h>

struct renumbering;

struct renumbering *renumbering_new(OTF2_GlobalDefWriter *writer);
// Writes what had to wait for the last archive, and frees `merged`.
void renumbering_finish(struct renumbering *merged);

// `name` becomes that of the process. False if a definition is damaged or of an unknown kind.
bool renumbering_add(struct renumbering *merged, OTF2_Reader *reader, const char *name);

// Of the archive that was added last: its locations, by their old numbers, and their new ones.
const GArray *renumbering_locations(const struct renumbering *merged);
OTF2_LocationRef renumbered_location(const struct renumbering *merged, OTF2_LocationRef old);
// The new number for each old one, as uint32_t. NULL for what its events can't refer to.
const GArray *renumbering_table(const struct renumbering *merged, OTF2_MappingType type);
