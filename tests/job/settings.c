/* Settings, as people type them. */
#include "../support/capture.h"
#include "../support/job.h"
#include "../support/system.h"
#include "../support/traffic.h"

#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

struct setting {
    const char *name;
    const char *value;
};

/* A process starts the library only once, so each setting is tried in a child. */
static void try_each(int (*attempt)(void *), struct setting settings[], size_t count) {
    for (size_t i = 0; i < count; i++) {
        harness_describe("%s=%s", settings[i].name, settings[i].value);
        ck_assert_int_eq(setenv(settings[i].name, settings[i].value, 1), 0);
        ck_assert_int_eq(system_run_in_child(attempt, &settings[i]), 0);
        ck_assert_int_eq(unsetenv(settings[i].name), 0);
    }
}

static const char *messages_of_a_job(void) {
    capture_begin();
    REQUIRE_OK(comm_init());
    REQUIRE_OK(comm_finalize());
    return capture_end();
}

static int expect_silence(void *setting) {
    (void)setting;
    const char *messages = messages_of_a_job();
    REQUIRE(messages[0] == '\0', "the job said: %s", messages);
    return EXIT_SUCCESS;
}

START_TEST(good_values_are_accepted) {
    struct setting settings[] = {{"COMM_SHARED_MEMORY", "1"},    {"COMM_SHARED_MEMORY", "0"},
                                 {"COMM_SHARED_MEMORY", "On"},   {"COMM_SHARED_MEMORY", "OFF"},
                                 {"COMM_SHARED_MEMORY", "yes"},  {"COMM_SHARED_MEMORY", "No"},
                                 {"COMM_SHARED_MEMORY", "TRUE"}, {"COMM_SHARED_MEMORY", "false"},
                                 {"COMM_SHARED_MEMORY", ""},     {"COMM_SHARED_MEMORY", " off "},
                                 {"COMM_ON_ERROR", "print"},     {"COMM_ON_ERROR", "Quiet"},
                                 {"COMM_ON_ERROR", "ABORT"},     {"COMM_TIMEOUT", "30"},
                                 {"COMM_TIMEOUT", "12.5"},       {"COMM_TIMEOUT", "30s"},
                                 {"COMM_TIMEOUT", "none"},       {"COMM_NETWORK_PATH", "auto"},
                                 {"COMM_NETWORK_PATH", "RMA"},   {"COMM_NETWORK_PATH", "Messages"},
                                 {"COMM_GPU_RUNTIME", "Auto"},   {"COMM_GPU_RUNTIME", "none"},
                                 {"COMM_GPU_DIRECT", "auto"},    {"COMM_GPU_DIRECT", "0"},
                                 {"COMM_COPY_THREADS", "AUTO"},  {"COMM_COPY_THREADS", " 16 "}};
    try_each(expect_silence, settings, COUNT_OF(settings));
}
END_TEST

static int expect_refusal(void *argument) {
    const struct setting *setting = argument;
    EXPECT_ERROR(comm_init(), COMM_ERR_ARGUMENT);
    REQUIRE(strstr(comm_last_error(), setting->name) && strstr(comm_last_error(), setting->value),
            "the message is: %s", comm_last_error());
    return EXIT_SUCCESS;
}

START_TEST(bad_values_are_refused_by_name) {
    struct setting settings[] = {{"COMM_SHARED_MEMORY", "maybe"}, {"COMM_SHARED_MEMORY", "2"},
                                 {"COMM_SHARED_MEMORY", "offf"},  {"COMM_ON_ERROR", "ignore"},
                                 {"COMM_TIMEOUT", "-1"},          {"COMM_TIMEOUT", "soon"},
                                 {"COMM_TIMEOUT", "10 apples"},   {"COMM_TIMEOUT", "nan"},
                                 {"COMM_TIMEOUT", "1e999"},       {"COMM_NETWORK_PATH", "tcp"},
                                 {"COMM_GPU_RUNTIME", "opencl"},  {"COMM_GPU_DIRECT", "fast"},
                                 {"COMM_COPY_THREADS", "0"},      {"COMM_COPY_THREADS", "17"},
                                 {"COMM_COPY_THREADS", "-1"},     {"COMM_COPY_THREADS", "2.5"}};
    try_each(expect_refusal, settings, COUNT_OF(settings));
}
END_TEST

static int expect_one_write(void *unused) {
    (void)unused;
    int ends[2];
    char first[4096] = "";
    REQUIRE(socketpair(AF_UNIX, SOCK_SEQPACKET, 0, ends) == 0, "no socket");
    const int real = dup(STDERR_FILENO);
    dup2(ends[0], STDERR_FILENO);
    const comm_status_t status = comm_init();
    dup2(real, STDERR_FILENO);
    const ssize_t bytes = recv(ends[1], first, sizeof first - 1, MSG_DONTWAIT);
    REQUIRE(status == COMM_ERR_ARGUMENT && bytes > 128 && first[bytes - 1] == '\n',
            "the first write is: %s", first);
    return EXIT_SUCCESS;
}

/* Otherwise a launcher would mix the lines of several locales. */
START_TEST(a_long_message_is_one_write) {
    struct setting setting = {"COMM_TIMEOUT", "as long as it takes"};
    try_each(expect_one_write, &setting, 1);
}
END_TEST

/* The value of each misspelt variable is the name that was meant. */
static int expect_suggestion(void *argument) {
    const struct setting *setting = argument;
    const char *messages = messages_of_a_job();
    REQUIRE(capture_count(messages, "\n") == 1 && strstr(messages, setting->name) &&
                strstr(messages, setting->value),
            "the job said: %s", messages);
    return EXIT_SUCCESS;
}

START_TEST(unknown_names_get_the_nearest_one) {
    struct setting settings[] = {{"COMM_TIMOUT", "COMM_TIMEOUT"},
                                 {"COMM_SHAREDMEMORY", "COMM_SHARED_MEMORY"},
                                 {"COMM_ONERROR", "COMM_ON_ERROR"}};
    try_each(expect_suggestion, settings, COUNT_OF(settings));
}
END_TEST

START_TEST(a_bad_value_on_one_locale_fails_all) {
    if (system_number("PMIX_RANK", 0) == 1) {
        ck_assert_int_eq(setenv("COMM_TIMEOUT", "soon", 1), 0);
    }
    EXPECT_ERROR(comm_init(), COMM_ERR_ARGUMENT);
    ck_assert_ptr_nonnull(strstr(comm_last_error(), "COMM_TIMEOUT"));
}
END_TEST

START_TEST(shared_memory_off_keeps_nodes_and_teams) {
    job_start(2);
    int *word = job_allocate(sizeof *word, COMM_HOST);
    ck_assert_str_eq(comm_route(comm_on(word, job_next()), word), "network");
    ck_assert_int_eq(comm_node_of(job_next()), comm_node_of(comm_here()));
    ck_assert_int_eq(comm_team_size(COMM_TEAM_NODE), comm_num_locales());
    ck_assert_int_eq(comm_finalize(), COMM_OK);
}
END_TEST

START_TEST(quiet_errors_are_only_returned) {
    job_start(1);
    capture_begin();
    ck_assert_int_eq(comm_node_of(987654), COMM_ERR_LOCALE);
    ck_assert_str_eq(capture_end(), "");
    ck_assert_ptr_nonnull(strstr(comm_last_error(), "987654"));
    ck_assert_int_eq(comm_finalize(), COMM_OK);
}
END_TEST

START_TEST(gpu_memory_is_refused_without_a_runtime) {
    job_start(1);
    EXPECT_NOTHING(comm_alloc(1, 1, COMM_GPU));
    EXPECT_NOTHING(comm_alloc_local(1, 1, COMM_GPU));
    ck_assert_ptr_nonnull(comm_route_problem("gpu-local"));
    ck_assert_ptr_null(comm_route_problem("memcpy"));
    traffic_exchange();
    ck_assert_int_eq(comm_finalize(), COMM_OK);
}
END_TEST

int main(int argc, char **argv) {
    const TTest *const tests[] = {good_values_are_accepted,
                                  bad_values_are_refused_by_name,
                                  a_long_message_is_one_write,
                                  unknown_names_get_the_nearest_one,
                                  a_bad_value_on_one_locale_fails_all,
                                  shared_memory_off_keeps_nodes_and_teams,
                                  quiet_errors_are_only_returned,
                                  gpu_memory_is_refused_without_a_runtime};
    return harness_run_named(argc, argv, tests, COUNT_OF(tests));
}
