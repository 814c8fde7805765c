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
    struct served_transfer reply;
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
    /* If the peer failed for want of a third locale, one more than that locale's number. */
    uint32_t third;

    /* The network's own. */
    struct completion sent;
    struct completion received;
    unsigned steps_left;
    bool awaits_reply;
};

/* A peer's counted request, while some that must come first have not been served. */
struct early_request {
    TAILQ_ENTRY(early_request) link;
    const struct message_header *request;
    /* Told of COMM_OK or of the peer's loss. It may schedule, but not serve. */
    void (*come)(struct early_request *turn, comm_status_t status);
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
bool cm_network_is_breakable(void);
/* For init: what to call, outside callbacks, for each locale that is lost. */
void cm_network_on_loss(void (*handler)(int32_t locale));

/* Without the lock. After the last barrier, makes sure that no peer still needs us. A limit of
 * 0 is none. */
void cm_network_say_goodbye(uint64_t limit_ns);
/* Without the lock. If so, every locale has reached its last comm_finalize. */
bool cm_network_has_heard_goodbye(void);
/* Once the progress thread has stopped and all keys are released. Registered memory is released
 * by `unregister`, between closing the links and closing the transport. */
void cm_network_close(void (*unregister)(void));

/* Waits for credits, sends, and takes the reply. */
void cm_network_request(struct request *request);
/* The same for a request that comm_order keeps in order, by the upper half of its first argument.
 * Its receiver lets it wait while any are ahead of it, and counts it once it is served or refused.
 */
void cm_network_request_counted(struct request *request);
int32_t cm_network_requests_ahead(const struct message_header *request);
void cm_network_await_turn(struct early_request *turn);
void cm_network_count_served(int32_t source);
/* A finished request's status. A failure is explained. */
comm_status_t cm_network_result(const struct request *request);

/* Sends a message that has no reply, with a copy of its small payload. */
void cm_network_post(int32_t locale, struct message_header header, const void *payload,
                     size_t bytes);

/* The same with a payload that is in use, like `message`, until its completion. */
void cm_network_send(int32_t locale, struct outgoing *message);

/* Receives the payload of a message that only offered it. */
void cm_network_accept(struct incoming *message, struct buffer into, struct completion *completion);
/* The same for a request that is being served. `request` is in use until the completion. */
void cm_network_accept_served(struct incoming *request, struct buffer into,
                              struct completion *completion);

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

/* Whether any request is unanswered. */
bool cm_network_has_requests(void);
/* With COMM_TIMEOUT: whether a silent peer holds buffers here, which others may be waiting for. */
bool cm_network_is_held_up(void);
/* Starts that locale's COMM_TIMEOUT afresh. */
void cm_network_excuse(int32_t locale);
/* Whether the two have talked, and it has yet to say goodbye. */
bool cm_network_awaits_goodbye(int32_t locale);

/* Whether the news of a recent loss may still be on its way out, to that locale or to others. */
bool cm_network_is_giving_notice(void);

/* Whether any posted message has yet to leave. */
bool cm_network_is_posting(void);

/* Gives up on a locale for good, for this thread's reason. */
void cm_network_lose(int32_t locale, comm_status_t status);
/* The same for one that is leaving anyway. It gets no notice, which it would take for our fault. */
void cm_network_let_go(int32_t locale);
/* Explains why a lost locale is lost. */
comm_status_t cm_network_explain_loss(int32_t locale);
/* Without the lock: the same for the first that is lost, or COMM_OK if none is. */
comm_status_t cm_network_explain_any_loss(void);

#endif
