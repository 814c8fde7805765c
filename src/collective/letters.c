#include "collective/letters.h"

#include "base/job.h"
#include "base/reserve.h"
#include "collective/team.h"

#include <stdlib.h>

/* The arguments of a message, each of two halves. */
enum {
    TEAM_AND_RANK,
    NUMBER_AND_TAKEN,
    SIGNATURE_AND_FAULT
};

/* One that came before its receive. */
struct letter {
    struct letter *next;
    struct incoming message;
    char payload[];
};

/* An offer must be accepted, or its sender would wait for ever. */
struct waste {
    struct completion done;
    char payload[];
};

static uint64_t joined(uint32_t low, uint32_t high) {
    return low | (uint64_t)high << 32;
}

static uint32_t low_half(const struct incoming *message, size_t argument) {
    return (uint32_t)message->header.arguments[argument];
}

static uint32_t high_half(const struct incoming *message, size_t argument) {
    return (uint32_t)(message->header.arguments[argument] >> 32);
}

static void *allocate_or_end(size_t bytes) {
    void *const memory = VITAL(malloc(bytes));
    if (memory == NULL) {
        cm_fatal("no memory to keep a collective's message; ending the job");
    }
    return memory;
}

/* Every message tells the other side how many of its letters have been taken. */
static struct message_header header_for(const struct team *team, struct teammate *mate,
                                        enum message_type type, struct label label) {
    mate->letters.reported = mate->letters.taken;
    return (struct message_header){
        .type = (uint8_t)type,
        .arguments = {[TEAM_AND_RANK] = joined((uint32_t)mate->id, (uint32_t)team->rank),
                      [NUMBER_AND_TAKEN] = joined(mate->letters.sent, mate->letters.taken),
                      [SIGNATURE_AND_FAULT] = joined(label.signature, label.fault)}};
}

static void end_half(struct exchange *exchange) {
    atomic_fetch_sub_explicit(&exchange->busy, 1, memory_order_release);
    cm_engine_note_event();
}

static void end_passage(struct exchange *exchange, int32_t rank, comm_status_t status) {
    if (status != COMM_OK) {
        cm_network_lose(CONTAINER_OF(exchange, struct team, exchange)->mates[rank].locale,
                        COMM_ERR_PEER_LOST);
        label_add_fault(&exchange->label, cm_fault_of(COMM_ERR_PEER_LOST));
    }
    end_half(exchange);
}

static void sent(struct completion *completion, comm_status_t status) {
    struct exchange *const exchange = CONTAINER_OF(completion, struct exchange, sent);
    exchange->sending = false;
    end_passage(exchange, exchange->passage.to, status);
}

static void accepted(struct completion *completion, comm_status_t status) {
    struct exchange *const exchange = CONTAINER_OF(completion, struct exchange, accepted);
    exchange->accepting = false;
    end_passage(exchange, exchange->passage.from, status);
}

static void free_waste(struct completion *completion, comm_status_t status) {
    (void)status;
    free(CONTAINER_OF(completion, struct waste, done));
}

static void throw_away(struct incoming *message) {
    if (message->offer != NULL && !job_has_lost(message->header.source)) {
        const size_t bytes = message->header.payload_bytes;
        struct waste *const waste = allocate_or_end(sizeof *waste + bytes);
        waste->done.done = free_waste;
        cm_network_accept(message, (struct buffer){waste->payload, bytes, false}, &waste->done);
    }
}

static void take(struct team *team, struct teammate *mate, struct incoming *message) {
    struct exchange *const exchange = &team->exchange;
    const struct buffer into = {(void *)exchange->passage.dst, exchange->passage.dst_bytes, false};
    exchange->expecting = false;
    label_merge(&exchange->label, (struct label){low_half(message, SIGNATURE_AND_FAULT),
                                                 high_half(message, SIGNATURE_AND_FAULT)});
    if (message->header.payload_bytes != into.bytes) {
        label_add_fault(&exchange->label, FAULT_ARGUMENTS);
    }
    if (job_has_lost(mate->locale)) {
        label_add_fault(&exchange->label, cm_fault_of(COMM_ERR_PEER_LOST));
    }
    if (++mate->letters.taken - mate->letters.reported >= LETTER_WINDOW / 2) {
        cm_network_post(mate->locale, header_for(team, mate, MESSAGE_RECEIPT, exchange->label),
                        NULL, 0);
    }
    if (exchange->label.fault == 0 && message->offer != NULL) {
        exchange->accepting = true;
        exchange->accepted.done = accepted;
        cm_network_accept(message, into, &exchange->accepted);
        return;
    }
    if (exchange->label.fault != 0) {
        throw_away(message);
    } else if (into.bytes > 0) {
        memcpy(into.address, message->data, into.bytes);
    }
    end_half(exchange);
}

static struct letter **place_of(struct teammate *mate, uint32_t number) {
    struct letter **place = &mate->letters.early;
    while (*place != NULL && low_half(&(*place)->message, NUMBER_AND_TAKEN) != number) {
        place = &(*place)->next;
    }
    return place;
}

static void keep(struct teammate *mate, struct incoming *message) {
    const size_t bytes = message->offer == NULL ? message->header.payload_bytes : 0;
    struct letter *const letter = allocate_or_end(sizeof *letter + bytes);
    letter->message = (struct incoming){
        .header = message->header, .data = letter->payload, .offer = message->offer};
    if (bytes > 0) {
        memcpy(letter->payload, message->data, bytes);
    }
    message->offer = NULL;
    letter->next = mate->letters.early;
    mate->letters.early = letter;
}

static void handle(struct incoming *message) {
    struct team *const team = cm_team_of((comm_team_t)low_half(message, TEAM_AND_RANK));
    const uint32_t rank = high_half(message, TEAM_AND_RANK);
    /* A receipt may come after its team has been freed, and so may a letter that was given up. */
    if (team == NULL || rank >= (uint32_t)team->size ||
        team->mates[rank].locale != message->header.source) {
        throw_away(message);
        return;
    }
    struct teammate *const mate = &team->mates[rank];
    const uint32_t delivered = high_half(message, NUMBER_AND_TAKEN);
    const uint32_t known = atomic_load_explicit(&mate->letters.delivered, memory_order_relaxed);
    /* A count beyond what was sent would close the window for good. */
    if (delivered - known <= mate->letters.sent - known) {
        atomic_store_explicit(&mate->letters.delivered, delivered, memory_order_relaxed);
        cm_engine_note_event();
    }
    const uint32_t number = low_half(message, NUMBER_AND_TAKEN);
    const uint32_t ahead = number - mate->letters.taken;
    if (message->header.type == MESSAGE_RECEIPT) {
        return;
    }
    if (ahead == 0 && team->exchange.expecting && team->exchange.passage.from == (int32_t)rank) {
        take(team, mate, message);
    } else if (ahead < LETTER_WINDOW && team->broken == COMM_OK &&
               *place_of(mate, number) == NULL) {
        keep(mate, message);
    } else {
        throw_away(message);
    }
}

void cm_letters_open(void) {
    cm_network_on(MESSAGE_LETTER, handle);
    cm_network_on(MESSAGE_RECEIPT, handle);
}

static void send_to(struct team *team, struct teammate *mate) {
    struct exchange *const exchange = &team->exchange;
    const struct buffer payload = {(void *)exchange->passage.src,
                                   exchange->label.fault == 0 ? exchange->passage.src_bytes : 0,
                                   false};
    const struct message_header header = header_for(team, mate, MESSAGE_LETTER, exchange->label);
    mate->letters.sent++;
    if (payload.bytes <= EAGER_BYTES) {
        cm_network_post(mate->locale, header, payload.address, payload.bytes);
        return;
    }
    atomic_fetch_add_explicit(&exchange->busy, 1, memory_order_relaxed);
    exchange->sending = true;
    exchange->sent.done = sent;
    exchange->message =
        (struct outgoing){.header = header, .payload = payload, .completion = &exchange->sent};
    cm_network_send(mate->locale, &exchange->message);
}

static void receive_from(struct team *team, struct teammate *mate) {
    atomic_fetch_add_explicit(&team->exchange.busy, 1, memory_order_relaxed);
    team->exchange.expecting = true;
    struct letter **const place = place_of(mate, mate->letters.taken);
    struct letter *const letter = *place;
    if (letter != NULL) {
        *place = letter->next;
        take(team, mate, &letter->message);
        free(letter);
    }
}

void cm_letters_exchange(struct team *team, const struct passage *passage, struct label label) {
    team->exchange.passage = *passage;
    team->exchange.label = label;
    if (passage->to != NOBODY) {
        send_to(team, &team->mates[passage->to]);
    }
    if (passage->from != NOBODY) {
        receive_from(team, &team->mates[passage->from]);
    }
}

void cm_letters_abandon(struct team *team, bool by_force) {
    struct exchange *const exchange = &team->exchange;
    if (exchange->expecting) {
        exchange->expecting = false;
        end_half(exchange);
    }
    if (by_force && exchange->sending) {
        cm_network_lose(team->mates[exchange->passage.to].locale, COMM_ERR_TIMEOUT);
    }
    if (by_force && exchange->accepting) {
        cm_network_lose(team->mates[exchange->passage.from].locale, COMM_ERR_TIMEOUT);
    }
    for (int32_t rank = 0; rank < team->size; rank++) {
        struct correspondence *const letters = &team->mates[rank].letters;
        for (struct letter *letter = letters->early; letter != NULL; letter = letters->early) {
            letters->early = letter->next;
            if (cm_engine_source() != NULL) {
                throw_away(&letter->message);
            }
            free(letter);
        }
    }
}
