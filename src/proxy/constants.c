#include "proxy/constants.h"

#include "base/job.h"
#include "base/status.h"
#include "gpu/devices.h"

#include <pthread.h>
#include <stdlib.h>
#include <sys/queue.h>

struct file {
    LIST_ENTRY(file) link;
    communication_setter_t setter;
};

struct setting {
    communication_setter_t setter;
    int device;
    void *function;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static LIST_HEAD(, file) files = LIST_HEAD_INITIALIZER(files);
static struct communication_constants values[MAX_GPUS];

static int call_setter(void *context) {
    struct setting *const call = context;
    return call->setter(&values[call->device], cm_gpu_writing_stream(call->device),
                        &call->function);
}

/* A kernel that is loaded only by its first launch would hold up all work on the GPU until those
 * that are running end, and they may be waiting for that work. */
static void tell(const struct file *file, int device, bool is_first_time) {
    struct setting call = {file->setter, device, NULL};
    const int error = cm_gpu()->with_device(device, call_setter, &call);
    if (is_first_time && error != 0) {
        NOTICE_ONCE("some of the program's kernels cannot be set up on GPU %d (%s), and will get "
                    "COMM_ERR_STATE; check that they are built for it",
                    device, cm_gpu()->error_text(error));
    } else if (is_first_time && call.function != NULL) {
        cm_gpu()->preload(device, call.function);
    }
}

static void tell_all(int device, bool is_first_time) {
    const struct file *file = NULL;
    LIST_FOREACH (file, &files, link) {
        tell(file, device, is_first_time);
    }
}

void cm_constants_add_file(communication_setter_t setter) {
    struct file *const file = malloc(sizeof *file);
    if (file == NULL) {
        cm_fatal("no memory to record the program's kernels; ending the job");
    }
    file->setter = setter;
    pthread_mutex_lock(&lock);
    LIST_INSERT_HEAD(&files, file, link);
    for (int device = 0; device < MAX_GPUS && job_state() == JOB_RUNNING; device++) {
        if (values[device].state != 0) {
            tell(file, device, true);
        }
    }
    pthread_mutex_unlock(&lock);
}

void cm_constants_remove_file(communication_setter_t setter) {
    pthread_mutex_lock(&lock);
    struct file *file = NULL;
    LIST_FOREACH (file, &files, link) {
        if (file->setter == setter) {
            LIST_REMOVE(file, link);
            free(file);
            break;
        }
    }
    pthread_mutex_unlock(&lock);
}

bool cm_constants_have_files(void) {
    pthread_mutex_lock(&lock);
    const bool any = !LIST_EMPTY(&files);
    pthread_mutex_unlock(&lock);
    return any;
}

/* Launchers number a node's locales in a row, unless told otherwise. */
static void describe_node(struct communication_constants *constants) {
    int32_t first = cm_job.here;
    int32_t last = cm_job.here;
    for (int32_t locale = 0; locale < cm_job.size && cm_settings.shared_memory; locale++) {
        first = job_on_this_node(locale) && locale < first ? locale : first;
        last = job_on_this_node(locale) && locale > last ? locale : last;
    }
    constants->first_near = (uint32_t)first;
    constants->num_near = (uint32_t)(last - first + 1);
    constants->first_neighbour =
        (uint32_t)(cm_job.here - (cm_job.here - first) % COMM_DETAIL_SHORTCUT_LOCALES);
}

void cm_constants_set(int device, const struct communication_constants *constants) {
    pthread_mutex_lock(&lock);
    values[device] = (struct communication_constants){0};
    if (constants != NULL) {
        values[device] = *constants;
        describe_node(&values[device]);
    }
    tell_all(device, constants != NULL);
    pthread_mutex_unlock(&lock);
}

/* One that is not free has a plain address, even while it is on its way out. */
static struct communication_shortcut *shortcut_at(int device, uint64_t offset, bool or_free) {
    struct communication_shortcut *found = NULL;
    for (size_t i = COMM_DETAIL_SHORTCUTS; i-- > 0 && values[device].state != 0;) {
        struct communication_shortcut *const shortcut = &values[device].shortcuts[i];
        if (shortcut->plain != 0 && shortcut->offset == offset) {
            return shortcut;
        }
        found = or_free && shortcut->plain == 0 ? shortcut : found;
    }
    return found;
}

static uint64_t *twin_in(struct communication_shortcut *shortcut, int device, int32_t locale) {
    const uint32_t neighbour = (uint32_t)locale - (uint32_t)values[device].first_neighbour;
    return shortcut != NULL && neighbour < COMM_DETAIL_SHORTCUT_LOCALES
               ? &shortcut->twins[neighbour]
               : NULL;
}

void cm_constants_add_twin(int device, int32_t locale, const struct communication_shortcut *chunk,
                           uint64_t twin) {
    pthread_mutex_lock(&lock);
    struct communication_shortcut *const shortcut =
        shortcut_at(device, chunk->offset, locale == cm_job.here);
    uint64_t *const place = twin_in(shortcut, device, locale);
    if (place != NULL && locale == cm_job.here) {
        *shortcut = *chunk;
    }
    if (place != NULL) {
        *place = twin;
        tell_all(device, false);
    }
    pthread_mutex_unlock(&lock);
}

void cm_constants_remove_twin(int device, int32_t locale, uint64_t offset) {
    pthread_mutex_lock(&lock);
    struct communication_shortcut *const shortcut = shortcut_at(device, offset, false);
    uint64_t *const place = twin_in(shortcut, device, locale);
    if (place != NULL) {
        *place = 0;
        shortcut->bytes = locale == cm_job.here ? 0 : shortcut->bytes;
        tell_all(device, false);
    }
    pthread_mutex_unlock(&lock);
}

void cm_constants_free_shortcut(int device, uint64_t offset) {
    pthread_mutex_lock(&lock);
    struct communication_shortcut *const shortcut = shortcut_at(device, offset, false);
    if (shortcut != NULL) {
        *shortcut = (struct communication_shortcut){0};
        tell_all(device, false);
    }
    pthread_mutex_unlock(&lock);
}
