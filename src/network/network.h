/* Messages between locales. Unless it says otherwise, each call needs the engine's lock. */
#ifndef CM_NETWORK_NETWORK_H
#define CM_NETWORK_NETWORK_H

#include "completion/engine.h"
#include "network/message.h"

/* Requests that one locale may have in flight to another. An eager payload counts extra. */
#define REQUEST_CREDITS 64
/* Forwarded copies have credits of their own: each waits for requests of the ordinary kind. */
#define FORWARD_CREDITS 16

/* A message on its way out. */
struct outgoing {
    STAILQ_ENTRY(outgoing) link;
    struct message_header header;
    struct buffer payload;
    struct completion *completion;
};

/* A message and its reply, or the transport's own put or get. */
struct request {
    /* The caller sets these, and the type, arguments and payload of `message`. */
    struct outgoing message;
    int32_t locale;
    struct buffer reply;
    /* With a key, MESSAGE_PUT and MESSAGE_GET use RMA, at the owner's address in argument 0. */
    struct remote_key *key;
    /* Scheduled once the request is over, and neither buffer is in use. */
    struct task *then;

    /* The outcome: see cm_network_result. */
    comm_status_t status;
    size_t reply_bytes;

    /* The network's own. */
    struct completion sent;
    struct completion received;
    unsigned steps_left;
    bool awaits_reply;
};

/* Runs inside the transport's callback: it may send and schedule, but not wait or drop the lock. */
typedef void (*message_handler_t)(struct incoming *message);

/* Finds a locale's transport addresses, the better first. The caller frees `*block`, which holds
 * them. */
typedef comm_status_t (*address_finder_t)(int32_t locale, void **block,
                                          const void *addresses[REACHES]);

/* These three are for init, and take no lock. Nothing is received until the engine runs. */
void cm_network_on(enum message_type type, message_handler_t handler);
comm_status_t cm_network_open(address_finder_t find_address, struct transport_facts *facts);
/* Whether links can be closed by force. All locales must agree. */
void cm_network_set_breakable(bool breakable);

/* Without the lock. After the last barrier, makes sure that no peer still needs us. */
void cm_network_say_goodbye(void);
/* Once the progress thread has stopped and all keys are released. Registered memory is released
 * by `unregister`, between closing the links and closing the transport. */
void cm_network_close(void (*unregister)(void));

/* Waits for credits, sends, and takes the reply. */
void cm_network_request(struct request *request);
/* A finished request's status. A failure is explained. */
comm_status_t cm_network_result(const struct request *request);

/* Sends a message that has no reply, with a copy of its small payload. */
void cm_network_post(int32_t locale, struct message_header header, const void *payload,
                     size_t bytes);

/* Receives the payload of a message that only offered it. */
void cm_network_accept(struct incoming *message, struct buffer into, struct completion *completion);

/* Answers a request, with a copy of a small payload. Replies need no credits. */
void cm_network_reply(const struct message_header *request, comm_status_t status,
                      const void *payload, size_t bytes);
/* Answers with success and no data: by the next message to that peer, if one is expected soon. */
void cm_network_acknowledge(const struct message_header *request);
/* Counts the threads that will probably send something once a message arrives. No lock is needed.
 */
void cm_network_expect_traffic(int change);
/* Answers with a payload that is in use, like `reply`, until the completion. */
void cm_network_reply_with(const struct message_header *request, struct outgoing *reply,
                           struct buffer payload, struct completion *completion);

/* Which way data goes to a peer. No lock is needed. */
bool cm_network_has_rdma(int32_t locale);
bool cm_network_uses_rma(int32_t locale);
bool cm_network_takes_gpu_memory(int32_t locale);

/* Only for a peer that has answered, and outside callbacks. */
comm_status_t cm_network_unpack_key(int32_t locale, const void *packed, struct remote_key **key);

/* Explains why a lost locale is lost. */
comm_status_t cm_network_explain_loss(int32_t locale);

#endif
