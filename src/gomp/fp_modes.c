#include "gomp/fp_modes.h"

#include "gomp/stand_in.h"
#include "support/imports.h"

#include <errno.h>
#include <fenv.h>
#include <pthread.h>
#include <stdlib.h>

struct birth {
    void *(*routine)(void *);
    void *argument;
    fenv_t modes;
};

static _Thread_local const fenv_t *inherited;

static void *begin_thread(void *data)
{
    struct birth birth = *(struct birth *)data;
    free(data);
    inherited = &birth.modes;
    void *result = birth.routine(birth.argument);
    inherited = NULL;
    return result;
}

static int create_thread(pthread_t *thread, const pthread_attr_t *attributes,
                         void *(*routine)(void *), void *argument)
{
    struct birth *birth = malloc(sizeof *birth);
    if (!birth)
        return EAGAIN;
    *birth = (struct birth){.routine = routine, .argument = argument};
    fegetenv(&birth->modes);
    int error = pthread_create(thread, attributes, begin_thread, birth);
    if (error)
        free(birth);
    return error;
}

// A new worker asks for its stack just after libomp has set its modes.
static int get_attributes(pthread_t thread, pthread_attr_t *attributes)
{
    if (inherited)
        fesetenv(inherited);
    inherited = NULL;
    return pthread_getattr_np(thread, attributes);
}

void fp_modes_inherit(void)
{
    const struct redirection calls[] = {
        {"pthread_create", CODE(pthread_create), CODE(create_thread)},
        {"pthread_getattr_np", CODE(pthread_getattr_np), CODE(get_attributes)},
        {0},
    };
    imports_redirect(calls, ONLY_THAT_OBJECT, CODE(__kmpc_global_thread_num));
}
