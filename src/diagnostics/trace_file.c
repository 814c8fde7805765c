#include "diagnostics/trace_file.h"

#include "base/settings.h"
#include "base/status.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

/* As typed, and in full. */
static char *given;
static char *path;
/* NULL where the path is written directly. */
static char *draft;
static bool draft_exists;
static int fd = -1;

static comm_status_t explain(const char *remedy) {
    const size_t length = given != NULL ? strlen(given) : 0;
    return EXPLAIN(COMM_ERR_SYSTEM, "cannot write COMM_TRACE to \"%s\": %m; %s",
                   given != NULL ? given + length - smaller(length, 300) : "", remedy);
}

static comm_status_t explain_path(void) {
    return explain("give the path of a file in a folder that locale 0 can write");
}

static comm_status_t explain_writing(void) {
    return explain("no trace was written, so make room or give another path");
}

/* An existing file is named without links, so that the rename replaces it and not a link. */
static char *in_full(const char *name) {
    char *result = realpath(name, NULL);
    if (result != NULL || *name == '/') {
        return result != NULL ? result : strdup(name);
    }
    char *const folder = getcwd(NULL, 0);
    if (folder == NULL || asprintf(&result, "%s/%s", folder, name) < 0) {
        result = NULL;
    }
    free(folder);
    return result;
}

static void discard_draft(void) {
    if (fd >= 0) {
        close(fd);
    }
    if (draft_exists) {
        unlink(draft);
    }
    fd = -1;
    draft_exists = false;
}

comm_status_t cm_trace_file_prepare(void) {
    struct stat facts;
    given = cm_settings_trace_path();
    if (given == NULL || (path = in_full(given)) == NULL) {
        return explain_path();
    }
    const bool exists = stat(path, &facts) == 0;
    if (exists && S_ISDIR(facts.st_mode)) {
        errno = EISDIR;
        return explain_path();
    }
    if (exists ? access(path, W_OK) != 0 : errno != ENOENT) {
        return explain_path();
    }
    if (exists && !S_ISREG(facts.st_mode)) {
        return COMM_OK;
    }
    if (asprintf(&draft, "%.*s/.comm-trace-%d-%" PRIx64, (int)(strrchr(path, '/') - path), path,
                 getpid(), clock_ns()) < 0) {
        draft = NULL;
        return explain_path();
    }
    const comm_status_t status = cm_trace_file_begin();
    discard_draft();
    return status;
}

comm_status_t cm_trace_file_begin(void) {
    fd = draft != NULL ? open(draft, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666)
                       : open(path, O_WRONLY | O_CLOEXEC);
    draft_exists = draft != NULL && fd >= 0;
    return fd >= 0 ? COMM_OK : explain_path();
}

comm_status_t cm_trace_file_append(const char *text, size_t bytes) {
    for (size_t done = 0; done < bytes;) {
        const ssize_t written = write(fd, text + done, bytes - done);
        if (written < 0 && errno != EINTR) {
            return explain_writing();
        }
        done += written > 0 ? (size_t)written : 0;
    }
    return COMM_OK;
}

comm_status_t cm_trace_file_commit(void) {
    /* A network file system may tell of a full disk only here. */
    const int closed = close(fd);
    fd = -1;
    if (closed != 0 || (draft != NULL && rename(draft, path) != 0)) {
        return explain_writing();
    }
    draft_exists = false;
    return COMM_OK;
}

void cm_trace_file_close(void) {
    discard_draft();
    free(given);
    free(path);
    free(draft);
    given = path = draft = NULL;
}
