#include "violation.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

static OTF2_ErrorCode first_library_error;

static _Noreturn void report(const char *place, const char *rule, const char *detail)
{
    fprintf(stderr, "otf2-validate: %s: [%s] %s\n", place, rule, detail);
    /* Skips a leak check at exit: the library leaks when it fails. */
    _Exit(EXIT_FAILURE);
}

void reject(const char *rule, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *detail = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    report("archive", rule, detail);
}

void reject_at(OTF2_LocationRef location, OTF2_TimeStamp time, const char *rule, const char *format,
               ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *detail = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    report(g_strdup_printf("location %" PRIu64 ", time %" PRIu64, location, time), rule, detail);
}

static OTF2_ErrorCode on_library_error(G_GNUC_UNUSED void *data, G_GNUC_UNUSED const char *file,
                                       G_GNUC_UNUSED uint64_t line,
                                       G_GNUC_UNUSED const char *function, OTF2_ErrorCode code,
                                       G_GNUC_UNUSED const char *format,
                                       G_GNUC_UNUSED va_list arguments)
{
    if (first_library_error == OTF2_SUCCESS && code > OTF2_SUCCESS)
        first_library_error = code;
    return code;
}

void library_errors_capture(void)
{
    OTF2_Error_RegisterCallback(on_library_error, NULL);
}

OTF2_ErrorCode library_error_take(void)
{
    OTF2_ErrorCode code = first_library_error;
    first_library_error = OTF2_SUCCESS;
    return code;
}

void require_readable(bool succeeded, const char *part)
{
    if (!succeeded)
        reject("readable", "cannot read %s: %s", part,
               OTF2_Error_GetDescription(library_error_take()));
}
