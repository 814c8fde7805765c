/* Sound messages are served. With one flaw each, they are refused before memory is touched. */
#include "samples.h"

#include "base/job.h"
#include "batch/wire.h"
#include "collective/team.h"
#include "network/peer.h"

#include <communication.h>

#include <check.h>
#include <stdlib.h>

static struct memory memory;

static void expect_refusal(struct message message, comm_status_t status) {
    const struct response response = rig_deliver(message);
    ck_assert_msg(response.replies == 1 && response.status == status && response.bytes == 0 &&
                      response.requests == 0,
                  "type %d got %u replies, with status %d", message.header.type, response.replies,
                  (int)response.status);
    ck_assert(!memory_has_changed());
}

static void expect_silence(struct message message) {
    const uint64_t before = comm_counter("network-refusals");
    const struct response response = rig_deliver(message);
    ck_assert_uint_eq(response.replies + response.requests, 0);
    ck_assert_uint_eq(comm_counter("network-refusals"), before + 1);
    ck_assert(!memory_has_changed());
}

/* For a flaw that the decoder finds in a message of a peer. */
static void expect_rejection(struct message message) {
    message.header.token != 0 && message.header.type != MESSAGE_REPLY
        ? expect_refusal(message, COMM_ERR_SYSTEM)
        : expect_silence(message);
}

static char *payload_of(struct message message) {
    return (char *)(uintptr_t)message.payload;
}

static struct message resized(struct message message, size_t bytes) {
    static char zeros[PIECE_BYTES + 1];
    return rig_message(message.header, bytes > message.bytes ? zeros : message.payload, bytes);
}

static struct message garbled(struct message message) {
    message.header.payload_bytes++;
    return message;
}

static void forget_letters(void) {
    cm_engine_lock();
    cm_letters_abandon(cm_team_all(), false);
    cm_engine_unlock();
}

static bool writes(enum sample sample) {
    const uint8_t type = sample_make(sample).header.type;
    return type == MESSAGE_PUT || type == MESSAGE_SHAPE_PUT || type == MESSAGE_BATCH ||
           type == MESSAGE_LANE || sample == SAMPLE_FORWARD_HERE;
}

START_TEST(sound_messages_of_every_type_are_served) {
    bool seen[MESSAGE_TYPES] = {false};
    for (enum sample sample = 0; sample < SAMPLES; sample++) {
        const struct message message = sample_make(sample);
        const struct response response = rig_deliver(message);
        seen[message.header.type] = true;
        ck_assert_msg(response.replies == (sample < SAMPLE_REPLY) && response.status == COMM_OK,
                      "sample %d got %u replies, with status %d", sample, response.replies,
                      (int)response.status);
        ck_assert_msg(memory_has_changed() == writes(sample), "sample %d", sample);
        forget_letters();
    }
    for (size_t type = 0; type < MESSAGE_TYPES; type++) {
        ck_assert_msg(seen[type], "there is no sample of type %zu", type);
    }
    ck_assert_uint_eq(comm_counter("network-refusals"), 0);
}
END_TEST

START_TEST(strangers_get_no_answer) {
    for (enum sample sample = 0; sample < SAMPLES; sample++) {
        const struct message sound = sample_make(sample);
        struct message flawed[] = {sound, sound, sound, sound, sound, sound, sound, sound, sound};
        flawed[0].header.job_key ^= 1;
        flawed[1].header.job_key ^= UINT64_C(1) << 63;
        flawed[2].header.version++;
        flawed[3].header.source = -1;
        flawed[4].header.source = HERE;
        flawed[5].header.source = LOCALES;
        flawed[6].header_bytes--;
        flawed[7].header_bytes++;
        flawed[8].header_bytes = 0;
        for (size_t i = 0; i < COUNT_OF(flawed); i++) {
            expect_silence(flawed[i]);
        }
    }
}
END_TEST

START_TEST(every_type_is_held_to_its_stream_and_length) {
    for (enum sample sample = 0; sample < SAMPLES; sample++) {
        const struct message sound = sample_make(sample);
        struct message flawed[] = {sound, sound, sound, sound, sound};
        flawed[0].header.payload_bytes++;
        flawed[1].header.payload_bytes--;
        flawed[2].offered = !sound.offered;
        flawed[3].header.stream = STREAMS;
        flawed[4].header.stream =
            sound.header.stream == STREAM_CONTROL ? STREAM_NONE : STREAM_CONTROL;
        for (size_t i = 0; i < COUNT_OF(flawed); i++) {
            expect_rejection(flawed[i]);
        }
        expect_rejection(resized(sound, sound.bytes == 0 ? 1 : PIECE_BYTES + 1));
    }
    struct message unknown = sample_make(SAMPLE_PUT);
    unknown.header.type = MESSAGE_TYPES;
    expect_rejection(unknown);
    expect_rejection(resized(sample_make(SAMPLE_BATCH), EAGER_BYTES + 1));
    expect_rejection(resized(sample_make(SAMPLE_RELAY), EAGER_BYTES + 1));
    expect_rejection(resized(sample_make(SAMPLE_SHAPE_FORWARD), EAGER_BYTES + 1));
}
END_TEST

static struct message with_argument(enum sample sample, size_t argument, uint64_t value) {
    struct message message = sample_make(sample);
    message.header.arguments[argument] = value;
    return message;
}

static uint64_t moved_to(uint64_t locale, uint64_t global) {
    return communication_address_make(locale, communication_address_offset(global));
}

START_TEST(copies_stay_within_what_is_shared) {
    static const struct {
        enum sample sample;
        size_t argument;
    } addresses[] = {{SAMPLE_PUT, 0},      {SAMPLE_LONG_PUT, 0}, {SAMPLE_GET, 0},
                     {SAMPLE_LONG_GET, 0}, {SAMPLE_FORWARD, 1},  {SAMPLE_FORWARD_HERE, 0}};
    static uint64_t private_word;
    for (size_t i = 0; i < COUNT_OF(addresses); i++) {
        const uint64_t sound =
            sample_make(addresses[i].sample).header.arguments[addresses[i].argument];
        const uint64_t flawed[] = {sound + 1,
                                   memory.target - 1,
                                   sound + 100 * GRANULE_BYTES,
                                   moved_to(LOCALES, sound),
                                   sound & ~COMM_DETAIL_MARKER,
                                   (uintptr_t)&private_word,
                                   UINT64_MAX};
        for (size_t flaw = 0; flaw < COUNT_OF(flawed); flaw++) {
            expect_refusal(with_argument(addresses[i].sample, addresses[i].argument, flawed[flaw]),
                           COMM_ERR_BOUNDS);
        }
    }
    const uint64_t lengths[] = {0, TARGET_BYTES, PIECE_BYTES + 1, UINT64_MAX};
    for (size_t i = 0; i < COUNT_OF(lengths); i++) {
        expect_refusal(with_argument(SAMPLE_GET, 1, lengths[i]), COMM_ERR_BOUNDS);
        expect_refusal(with_argument(SAMPLE_FORWARD, 2, lengths[i]), COMM_ERR_BOUNDS);
    }
    expect_refusal(with_argument(SAMPLE_PUT, 0, moved_to(THIRD, memory.target)), COMM_ERR_BOUNDS);
    expect_refusal(with_argument(SAMPLE_ATTACH, 0, memory.target + 100 * GRANULE_BYTES),
                   COMM_ERR_BOUNDS);
    expect_refusal(with_argument(SAMPLE_INQUIRY, 0, UINT64_MAX), COMM_ERR_UNSUPPORTED);
}
END_TEST

/* A batch reports its first bad entry in the reply's payload. */
static void expect_outcome(struct message message, comm_status_t status) {
    const struct response response = rig_deliver(message);
    struct outcome outcome;
    memcpy(&outcome, response.data, sizeof outcome);
    ck_assert(response.replies == 1 && response.bytes >= sizeof outcome);
    ck_assert_int_eq(outcome.status, status);
    ck_assert(!memory_has_changed());
}

static void expect_of_entry(struct entry entry, size_t bytes, comm_status_t status) {
    const struct message message = resized(sample_make(SAMPLE_BATCH), bytes);
    entry_write(payload_of(message), entry);
    expect_outcome(message, status);
}

START_TEST(each_entry_of_a_batch_is_checked) {
    const uint64_t start = communication_address_offset(memory.target);
    const uint64_t broken_word = start + TARGET_BYTES / 8 * 8;
    const unsigned word = COMM_TYPE_UINT64;
    expect_of_entry((struct entry){broken_word, ENTRY_PUT, 6}, 14, COMM_ERR_BOUNDS);
    expect_of_entry((struct entry){broken_word, ENTRY_GET, 6}, 8, COMM_ERR_BOUNDS);
    expect_of_entry((struct entry){broken_word, COMM_ATOMIC_STORE, word}, 16, COMM_ERR_BOUNDS);
    expect_of_entry((struct entry){start - 8, ENTRY_PUT, 8}, 16, COMM_ERR_BOUNDS);
    expect_of_entry((struct entry){start + 4, COMM_ATOMIC_STORE, word}, 16, COMM_ERR_ARGUMENT);
    expect_of_entry((struct entry){start, ENTRY_PUT, 9}, 16, COMM_ERR_SYSTEM);
    expect_of_entry((struct entry){start, ENTRY_PUT, 0}, 8, COMM_ERR_SYSTEM);
    expect_of_entry((struct entry){start, ENTRY_PUT, 8}, 7, COMM_ERR_SYSTEM);
    expect_of_entry((struct entry){start, ENTRY_GET, 18}, 8, COMM_ERR_SYSTEM);
    expect_of_entry((struct entry){start, COMM_ATOMIC_XOR + 1, word}, 16, COMM_ERR_SYSTEM);
    expect_of_entry((struct entry){start, COMM_ATOMIC_AND, COMM_TYPE_DOUBLE}, 16, COMM_ERR_SYSTEM);
    expect_of_entry((struct entry){start, COMM_ATOMIC_STORE, COMM_TYPE_INT16}, 10, COMM_ERR_SYSTEM);
    expect_refusal(with_argument(SAMPLE_BATCH, 1, RESULT_BYTES + 1), COMM_ERR_SYSTEM);
    expect_refusal(resized(sample_make(SAMPLE_BATCH), 0), COMM_ERR_SYSTEM);
}
END_TEST

START_TEST(a_lane_is_checked) {
    const uint64_t mode = sample_make(SAMPLE_LANE).header.arguments[0];
    const uint64_t modes[] = {mode | UINT64_C(1) << 31, mode | MODE_CONSECUTIVE, mode | 0xf00,
                              mode ^ COMM_TYPE_UINT64, mode | COMM_DETAIL_MODE_REPEATS};
    for (size_t i = 0; i < COUNT_OF(modes); i++) {
        expect_refusal(with_argument(SAMPLE_LANE, 0, modes[i]), COMM_ERR_SYSTEM);
    }
    expect_refusal(resized(sample_make(SAMPLE_LANE), 13), COMM_ERR_SYSTEM);
    expect_refusal(resized(sample_make(SAMPLE_LONG_LANE), LANE_BYTES + 4), COMM_ERR_SYSTEM);
    expect_refusal(with_argument(SAMPLE_LANE, 1, memory.target + 4), COMM_ERR_BOUNDS);
    expect_refusal(with_argument(SAMPLE_LANE, 1, memory.target - 8), COMM_ERR_BOUNDS);
    expect_refusal(
        with_argument(SAMPLE_CONSECUTIVE_LANE, 1, memory.target + TARGET_BYTES / 8 * 8 - 8),
        COMM_ERR_BOUNDS);
    const uint32_t indices[] = {TARGET_BYTES / 8, UINT32_MAX};
    for (size_t i = 0; i < COUNT_OF(indices); i++) {
        const struct message message = resized(sample_make(SAMPLE_LANE), 12);
        memcpy(payload_of(message), &indices[i], sizeof indices[i]);
        expect_refusal(message, COMM_ERR_BOUNDS);
    }
}
END_TEST

/* A sample that must wait for this many more counted requests. */
static struct message following(enum sample sample, uint32_t ahead) {
    struct message message = sample_make(sample);
    message.header.arguments[0] |= (uint64_t)(cm_peer(PEER)->served + ahead) << 32;
    return message;
}

static void deliver_early(enum sample sample, uint32_t ahead) {
    ck_assert_uint_eq(rig_deliver(following(sample, ahead)).replies, 0);
    ck_assert(!memory_has_changed());
}

START_TEST(a_counted_request_waits_for_those_ahead_of_it) {
    static const enum sample samples[] = {SAMPLE_BATCH, SAMPLE_LANE, SAMPLE_LONG_LANE};
    /* The count wraps on the way. */
    cm_peer(PEER)->served = UINT32_MAX - 4;
    for (size_t i = 0; i < COUNT_OF(samples); i++) {
        expect_refusal(following(samples[i], REQUEST_CREDITS + 1), COMM_ERR_SYSTEM);
        deliver_early(samples[i], 2);
        expect_refusal(resized(following(SAMPLE_LANE, 0), 13), COMM_ERR_SYSTEM);
        const struct response response = rig_deliver(following(SAMPLE_CONSECUTIVE_LANE, 0));
        ck_assert(response.replies == 2 && response.status == COMM_OK && memory_has_changed());
    }
}
END_TEST

START_TEST(a_garbled_request_is_counted_too) {
    deliver_early(SAMPLE_BATCH, 1);
    ck_assert_uint_eq(rig_deliver(garbled(following(SAMPLE_LANE, 0))).replies, 2);
    ck_assert(memory_has_changed());
}
END_TEST

START_TEST(what_waits_for_a_lost_peer_is_dropped) {
    deliver_early(SAMPLE_BATCH, 1);
    deliver_early(SAMPLE_LONG_LANE, 1);
    cm_engine_lock();
    cm_network_lose(PEER, COMM_ERR_PEER_LOST);
    cm_engine_unlock();
    rig_settle();
    ck_assert(TAILQ_EMPTY(&cm_peer(PEER)->turns) && !memory_has_changed());
    ck_assert_uint_eq(rig_offers_held(), 0);
}
END_TEST

START_TEST(a_relay_goes_only_where_it_says) {
    for (int flaw = 0; flaw < 5; flaw++) {
        const struct message message = sample_make(SAMPLE_RELAY);
        struct relayed_copy *const copy = (struct relayed_copy *)payload_of(message) + 1;
        copy->dst = flaw == 0 ? moved_to(PEER, copy->dst) : copy->dst;
        copy->src = flaw == 1 ? moved_to(PEER, copy->src) : copy->src;
        copy->dst &= flaw == 2 ? ~COMM_DETAIL_MARKER : UINT64_MAX;
        copy->bytes = flaw == 3 ? UINT16_MAX : copy->bytes;
        expect_refusal(resized(message, message.bytes - (flaw == 4)), COMM_ERR_SYSTEM);
    }
    const struct message message =
        resized(sample_make(SAMPLE_RELAY_HERE), sizeof(struct relayed_copy));
    ((struct relayed_copy *)payload_of(message))->dst = memory.target + TARGET_BYTES - 7;
    expect_outcome(message, COMM_ERR_BOUNDS);
}
END_TEST

static struct message behind(uint32_t ahead) {
    struct message message = sample_make(SAMPLE_BATCH_BEHIND);
    message.header.sequence += ahead;
    return message;
}

START_TEST(a_stream_keeps_no_replay_and_nothing_far_ahead) {
    expect_rejection(behind(UINT32_MAX));
    expect_rejection(behind(cm_stream_window(STREAM_BEHIND)));
    ck_assert_uint_eq(rig_deliver(behind(1)).replies, 0);
    expect_rejection(behind(1));
    ck_assert_uint_eq(rig_deliver(behind(0)).replies, 2);
    ck_assert(memory_has_changed());
    ck_assert_ptr_null(cm_peer(PEER)->early);
}
END_TEST

START_TEST(a_garbled_message_does_not_hold_up_its_stream) {
    expect_rejection(garbled(behind(1)));
    ck_assert_uint_eq(rig_deliver(behind(2)).replies, 0);
    ck_assert_uint_eq(rig_deliver(garbled(behind(0))).replies, 2);
    ck_assert(memory_has_changed());
    ck_assert_ptr_null(cm_peer(PEER)->early);
}
END_TEST

START_TEST(letters_keep_to_their_window) {
    for (size_t repeat = 0; repeat < 3; repeat++) {
        rig_deliver(sample_make(SAMPLE_LONG_LETTER));
        ck_assert_uint_eq(rig_offers_held(), 1);
    }
    forget_letters();
    const struct message sound = sample_make(SAMPLE_LONG_LETTER);
    struct message flawed[] = {sound, sound, sound, sound};
    flawed[0].header.arguments[0] += MAX_TEAMS;
    flawed[1].header.arguments[0] += (uint64_t)THIRD << 32;
    flawed[2].header.arguments[0] += (uint64_t)LOCALES << 32;
    flawed[3].header.arguments[1] += LETTER_WINDOW;
    for (size_t i = 0; i < COUNT_OF(flawed); i++) {
        rig_deliver(flawed[i]);
        ck_assert_uint_eq(rig_offers_held(), 0);
    }
    struct message receipt = sample_make(SAMPLE_RECEIPT);
    receipt.header.arguments[1] += UINT64_C(1) << 32;
    rig_deliver(receipt);
    ck_assert(correspondence_has_room(&cm_team_all()->mates[PEER].letters));
    ck_assert_int_eq(comm_barrier(COMM_TEAM_ALL), COMM_OK);
}
END_TEST

static comm_status_t get_with(struct message reply, uint64_t global, uint64_t words[2]) {
    rig_answer_next(&reply);
    return comm_copy(words, (const uint64_t *)(uintptr_t)global, 1, 0);
}

START_TEST(a_bad_reply_fails_its_request) {
    static const uint64_t data[2] = {7, 8};
    const uint64_t remote = (uintptr_t)comm_on(memory.heap, PEER);
    const struct message sound =
        rig_message((struct message_header){.type = MESSAGE_REPLY}, data, 8);
    struct message flawed[] = {rig_message(sound.header, data, 16),
                               rig_message(sound.header, data, 7), sound, sound, sound};
    flawed[2].header.arguments[0] = 1;
    flawed[3].header.arguments[0] = (uint64_t)-1000;
    flawed[4].header.payload_bytes++;
    uint64_t words[2] = {0};
    for (size_t i = 0; i < COUNT_OF(flawed); i++) {
        ck_assert_int_eq(get_with(flawed[i], remote, words), COMM_ERR_SYSTEM);
        ck_assert(words[0] == 0 && words[1] == 0);
    }
    ck_assert_int_eq(get_with(sound, remote, words), COMM_OK);
    ck_assert(words[0] == 7 && words[1] == 0);
}
END_TEST

static comm_status_t attach_to(uint64_t asked, struct descriptor descriptor) {
    uint64_t word = 0;
    const struct message reply =
        rig_message((struct message_header){.type = MESSAGE_REPLY}, &descriptor, sizeof descriptor);
    rig_answer_next(&reply);
    return comm_copy((uint64_t *)(uintptr_t)communication_address_make(PEER, asked), &word, 1, 0);
}

START_TEST(a_peer_cannot_replace_a_region_in_use) {
    const uint64_t first = COMM_DETAIL_LOCAL_HALF + 10 * GRANULE_BYTES;
    const uint64_t second = first + GRANULE_BYTES;
    const struct descriptor flawed[] = {
        {.offset = second + 8, .bytes = 8},
        {.offset = second, .bytes = UINT64_MAX},
        {.offset = first, .bytes = 2 * GRANULE_BYTES},
        {.offset = COMM_DETAIL_LOCAL_HALF - GRANULE_BYTES, .bytes = 4 * GRANULE_BYTES}};
    ck_assert_int_eq(attach_to(first, (struct descriptor){.offset = first, .bytes = 8}), COMM_OK);
    for (size_t i = 0; i < COUNT_OF(flawed); i++) {
        const uint64_t asked = flawed[i].offset < first ? COMM_DETAIL_LOCAL_HALF : second;
        ck_assert_int_eq(attach_to(asked, flawed[i]), COMM_ERR_SYSTEM);
    }

    /* Symmetric memory goes only between two barriers. */
    const uint64_t twin = (uintptr_t)comm_on(memory.heap, PEER);
    ck_assert_int_eq(comm_copy(comm_on(memory.heap, PEER), memory.heap, 1, 0), COMM_OK);
    expect_refusal(with_argument(SAMPLE_DROP, 0, twin), COMM_ERR_BOUNDS);
    ck_assert_ptr_nonnull(cm_region_find(twin));
}
END_TEST

START_TEST(the_copies_for_peers_prefetches_are_bounded) {
    const size_t bytes = 2 * EAGER_BYTES;
    const size_t most = 16 * MIB;
    const struct message_header fetch = {
        .type = MESSAGE_GET,
        .token = 1,
        .arguments = {(uintptr_t)comm_on(memory.heap, HERE), bytes, true}};
    for (int round = 0; round < 2; round++) {
        const struct response response = rig_deliver_many(rig_message(fetch, NULL, 0), 300);
        ck_assert_uint_eq(response.replies, 300);
        ck_assert_uint_eq(response.total_bytes, most);
    }
}
END_TEST

static void start(void) {
    setenv("COMM_ON_ERROR", "quiet", 1);
    rig_open();
    memory = memory_open(getenv("TEST_GPU") != NULL ? COMM_GPU : COMM_HOST);
    memory_has_changed();
}

static void stop(void) {
    memory_check_sides();
    ck_assert_uint_eq(rig_offers_held(), 0);
    memory_close();
    ck_assert_int_eq(comm_finalize(), COMM_OK);
}

int main(void) {
    TCase *const tests = tcase_create("refusals");
    tcase_set_timeout(tests, 120);
    tcase_add_checked_fixture(tests, start, stop);
    tcase_add_test(tests, sound_messages_of_every_type_are_served);
    tcase_add_test(tests, strangers_get_no_answer);
    tcase_add_test(tests, every_type_is_held_to_its_stream_and_length);
    tcase_add_test(tests, copies_stay_within_what_is_shared);
    tcase_add_test(tests, the_copies_for_peers_prefetches_are_bounded);
    tcase_add_test(tests, each_entry_of_a_batch_is_checked);
    tcase_add_test(tests, a_lane_is_checked);
    tcase_add_test(tests, a_counted_request_waits_for_those_ahead_of_it);
    tcase_add_test(tests, a_garbled_request_is_counted_too);
    tcase_add_test(tests, a_relay_goes_only_where_it_says);
    tcase_add_test(tests, a_stream_keeps_no_replay_and_nothing_far_ahead);
    tcase_add_test(tests, a_garbled_message_does_not_hold_up_its_stream);
    tcase_add_test(tests, letters_keep_to_their_window);
    tcase_add_test(tests, a_bad_reply_fails_its_request);
    tcase_add_test(tests, a_peer_cannot_replace_a_region_in_use);
    Suite *const suite = suite_create("wire");
    suite_add_tcase(suite, tests);
    /* The rig cannot finalize after a loss. */
    TCase *const losses = tcase_create("losses");
    tcase_set_timeout(losses, 120);
    tcase_add_checked_fixture(losses, start, NULL);
    tcase_add_test(losses, what_waits_for_a_lost_peer_is_dropped);
    suite_add_tcase(suite, losses);
    SRunner *const runner = srunner_create(suite);
    /* The library starts once in a process, so each test has its own. */
    srunner_set_fork_status(runner, CK_FORK);
    srunner_run_all(runner, CK_NORMAL);
    const int failed = srunner_ntests_failed(runner);
    srunner_free(runner);
    return failed != 0;
}
