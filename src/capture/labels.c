#include "capture/labels.h"

#include "capture/say.h"
#include "capture/session.h"
#include "capture/site_log.h"
#include "capture/sites.h"

#include <stdarg.h>
#include <stdio.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

struct logged_label {
    struct label_entry entry;
    char text[LABEL_TEXT_LIMIT];
};

static _Atomic uint16_t slots[SITE_SLOTS];
static const struct logged_label *by_site[SITE_LIMIT];
static _Atomic bool is_full;

// The slot that has the label, or the empty one where it would go.
static _Atomic uint16_t *slot_for(const struct logged_label *label, size_t size, unsigned *site)
{
    for (size_t index = XXH3_64bits(label, size) % SITE_SLOTS;; index = (index + 1) % SITE_SLOTS) {
        // Acquire: a site is in the recording before any record names it.
        *site = atomic_load_explicit(&slots[index], memory_order_acquire);
        if (!*site || (memcmp(&by_site[*site]->entry, &label->entry, sizeof label->entry) == 0 &&
                       strcmp(by_site[*site]->text, label->text) == 0))
            return &slots[index];
    }
}

static unsigned add(const struct logged_label *label, size_t size)
{
    struct excursion excursion = excursion_begin();
    site_log_lock();
    unsigned site;
    _Atomic uint16_t *slot = slot_for(label, size, &site);
    const void *logged;
    if (!site && (site = sites_log(label, size, &logged))) {
        by_site[site] = logged;
        *slot = (uint16_t)site;
    }
    is_full = !site;
    site_log_unlock();
    excursion_end(excursion);
    return site;
}

unsigned sites_labelled(unsigned base, enum label_type type, uint64_t number, const char *text)
{
    struct logged_label label;
    label.entry =
        (struct label_entry){ENTRY_LABEL, (uint16_t)base, (uint16_t)type, .number = number};
    size_t length = text ? strnlen(text, LABEL_TEXT_LIMIT - 1) : 0;
    size_t padded = (length / sizeof(word) + 1) * sizeof(word);
    memset(label.text + padded - sizeof(word), 0, sizeof(word));
    if (text)
        memcpy(label.text, text, length);
    unsigned site;
    slot_for(&label, sizeof label.entry + padded, &site);
    // After the end, the thread that holds the lock may be parked.
    if (!site && !is_full && session.state == SESSION_RECORDING)
        site = add(&label, sizeof label.entry + padded);
    return site ? site : base;
}

void labels_warn(const char *format, ...)
{
    static _Atomic bool is_said[SITE_LIMIT];
    char text[LABEL_TEXT_LIMIT];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    if (!atomic_exchange(&is_said[sites_labelled(SITE_NONE, LABEL_NOTE, 0, text)], true))
        say("%s", text);
}
