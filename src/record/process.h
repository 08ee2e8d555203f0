// What a recording says about its process, and about the places in its code.
#pragma once

#include "record/clock.h"
#include "record/files.h"

// The `process` file starts with a line of this text and the version, padded to PROCESS_OFFSET.
// A block with the process_info follows. As that is rewritten in place, there is a spare.
#define RECORDING_MAGIC "ompscope recording "
#define RECORDING_VERSION "1"

enum {
    PROCESS_OFFSET = 32,
    PROCESS_SPARE_OFFSET = 4096,
    REGISTRATION_LIMIT = 64,
    BOOT_ID_SIZE = 40,
};

enum output {
    OUTPUT_SUMMARY = 1,
    OUTPUT_PROFILE = 2,
    OUTPUT_OTF2 = 4,
    OUTPUT_HTML = 8,
    OUTPUT_CHROME = 16,
    OUTPUT_CSV = 32,
    OUTPUT_FOLDED = 64,
    OUTPUTS_WITH_TIMELINE = OUTPUT_OTF2 | OUTPUT_HTML | OUTPUT_CHROME,
};

enum ending {
    ENDING_UNKNOWN, // running, or gone without a chance to say so
    ENDING_EXIT,
    ENDING_SIGNAL,
    ENDING_QUICK_EXIT, // _exit, as the launcher saw it
};

// 0 to 5 are ompt_set_result_t.
enum answer {
    ANSWER_ERROR,
    ANSWER_NEVER,
    ANSWER_IMPOSSIBLE,
    ANSWER_SOMETIMES,
    ANSWER_SOMETIMES_PAIRED,
    ANSWER_ALWAYS,
    ANSWER_NOT_ASKED,
};

static inline bool answer_is_refusal(unsigned answer)
{
    return answer <= ANSWER_IMPOSSIBLE;
}

struct registration {
    char callback[24];
    char group[12];
    uint8_t priority;
    uint8_t answer;
    uint8_t matters; // figures are wrong or missing if it is refused
    uint8_t partial; // registered for some of its events only
};

struct process_info {
    uint64_t token;       // names the folder in shared memory
    uint64_t start_ns;    // of the process, on the clock of the instants
    uint64_t start_stamp; // as /proc has it: with `pid` and `boot`, identifies the process
    uint64_t unix_ns;     // at `first`
    struct instant first, last;
    uint64_t lost_events;
    uint64_t runtime_left_ns; // if it shut down ahead of the process, as after a hard pause
    uint64_t start_up_ns;     // that the optional collectors took to load
    uint64_t recording_limit;
    uint64_t paused_ticks; // in pauses that are over; the records' times leave them out
    uint64_t paused_at;    // as the records have it; 0 outside a pause
    uint32_t pid;
    uint32_t outputs;
    uint32_t ending;
    uint32_t ending_code;   // exit status or signal
    uint32_t ending_thread; // THREAD_LIMIT if unknown
    uint32_t threads;
    uint32_t loss_cause; // an errno
    uint32_t registration_count;
    uint32_t usable_cpus; // as the process started
    uint32_t began_paused;
    char boot[BOOT_ID_SIZE];
    char host[68];
    uint32_t site_entries; // in the `sites` file, modules included; 0 if unknown
    char program[256];
    char runtime[128];
    struct registration registrations[REGISTRATION_LIMIT];
};
_Static_assert(sizeof(struct process_info) == 3208, "part of the format");

// The `sites` file is a block per module and per site, each numbered by its order.
enum {
    ENTRY_MODULE,
    ENTRY_SITE,
    ENTRY_LABEL, // numbered among the sites
};

enum {
    BUILD_ID_LIMIT = 32,
    LABEL_TEXT_LIMIT = 1024,
};
#define MODULE_NONE UINT32_MAX

struct module_entry {
    uint32_t entry;
    uint32_t build_id_size;
    uint8_t build_id[BUILD_ID_LIMIT];
    // The path follows, padded with at least one NUL.
};

struct site_entry {
    uint32_t entry;
    uint32_t module;
    uint64_t address;   // less the load bias
    uint32_t enclosing; // without a module: the site whose body ended in a tail call
    uint32_t modules_loaded;
};

enum label_type {
    LABEL_NONE,
    //                  number                  text
    LABEL_NOTE,      //                         a sentence for the summary
    LABEL_PLACE,     // line                    file
    LABEL_USER,      //                         the region's name
    LABEL_DEVICE,    // device | DEVICE_*
    LABEL_PEER,      // the device copied to
    LABEL_STREAM,    // stream
    LABEL_NAME,      //                         of a kernel, or a device's type
    LABEL_VARIABLE,  // map type                as the clause has it
    LABEL_MEMBER,    // map type                as the mapper has it
    LABEL_GLOBAL,    // site of its address
    LABEL_POINTS_TO, // site of the allocation
    LABEL_SAMPLED,
    LABEL_PART,    //                        of a variable, but none that the program names
    LABEL_REGION,  // site of its id, whose symbol has the line
    LABEL_COUNTER, // its index               its name
    LABEL_CALLER,  // the site of its own caller or construct, in a call path
    LABEL_PATH,    // the same, for a construct
};
#define DEVICE_REPORTS_WORK (UINT64_C(1) << 32)

// The bits of libomptarget's map types.
enum {
    MAP_TO = 0x1,
    MAP_FROM = 0x2,
    MAP_ALWAYS = 0x4,
    MAP_DELETE = 0x8,
    MAP_POINTEE = 0x10,
    MAP_RETURN_POINTER = 0x40,
    MAP_IS_PRIVATE = 0x80,
    MAP_LITERAL = 0x100,
    MAP_IMPLICIT = 0x200,
};
#define MAP_STRIDED (UINT64_C(1) << 44)
#define MAP_MEMBER_OF (UINT64_C(0xFFFF) << 48)

struct label_entry {
    uint32_t entry;
    uint16_t base; // an earlier site
    uint16_t type;
    uint64_t number;
    // The text follows, padded with at least one NUL.
};

// When it started, on its host's wall clock.
static inline uint64_t process_start_unix_ns(const struct process_info *info)
{
    const uint64_t latest = UINT64_C(1) << 62; // so that a damaged time overflows nothing
    uint64_t first = info->unix_ns < latest ? info->unix_ns : latest;
    uint64_t age = info->first.ns - info->start_ns;
    return age < first ? first - age : 0;
}

// Async-signal-safe.
bool process_info_write(const char *folder, const struct process_info *info);

enum process_status {
    PROCESS_READ,
    PROCESS_MISSING, // errno says why
    PROCESS_DAMAGED,
    PROCESS_OTHER_VERSION,
};

enum process_status process_info_read(const char *folder, struct process_info *info,
                                      char version[PROCESS_OFFSET]);

// The start of a living process in clock ticks since boot, or 0.
uint64_t process_start_stamp(uint32_t pid);
void process_boot_id(char boot[BOOT_ID_SIZE]);
